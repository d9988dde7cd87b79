import { ALL_ROWS, type Scope, textParam, useCaptureTool } from '../scope.js';
import { parseFields } from './field-syntax.js';

/** The typed fields go to the tools as a layout, so they read the same before and after they are saved. */
export function typedFields({ params }: Scope) {
  const { fields, invalid } = parseFields(params.get('fields') ?? '');
  return { fields, invalid, layout: fields.length > 0 ? JSON.stringify({ fields }) : undefined };
}

/** The values of a packet's saved layout, then those of the fields that the user typed. */
export function usePacketFields(scope: Scope, packetId: number | undefined) {
  const { layout } = typedFields(scope);
  const args = packetId === undefined ? undefined : { ...scope.args, packetId, count: ALL_ROWS };
  const schemaName = textParam(scope.params, 'layout');
  const saved = useCaptureTool(scope, 'network_capture_parse', args && { ...args, schemaName });
  const typed = useCaptureTool(scope, 'network_capture_parse', args && layout ? { ...args, layout } : undefined);
  const rowsOf = ({ data }: typeof saved, isSaved: boolean) => (data?.fields ?? []).map((row) => ({ ...row, isSaved }));
  return {
    saved: saved.data,
    layoutName: saved.data && 'schema' in saved.data ? saved.data.schema?.name : undefined,
    rows: [...rowsOf(saved, true), ...rowsOf(typed, false)],
    error: saved.error ?? typed.error,
  };
}

export type PacketFields = ReturnType<typeof usePacketFields>;
