import { ALL_ROWS, type Scope, textParam, useCaptureTool } from '../scope.js';
import { parseFields } from './field-syntax.js';

type Placed = { name: string; after?: string };

/** The saved fields from whose ends the typed ones count, directly or through others. */
function anchorsOf(typed: Placed[], saved: Placed[]): Placed[] {
  const wanted = new Set(typed.map(({ after }) => after));
  for (const { name } of typed) wanted.delete(name);
  for (const { name, after } of saved.toReversed()) if (wanted.has(name)) wanted.add(after);
  return saved.filter(({ name }) => wanted.has(name));
}

/** The values of a packet's saved layout, then those of the fields that the user typed. */
export function usePacketFields(scope: Scope, packetId: number | undefined) {
  const args = packetId === undefined ? undefined : { ...scope.args, packetId, count: ALL_ROWS };
  const schemaName = textParam(scope.params, 'layout');
  const saved = useCaptureTool(scope, 'network_capture_parse', args && { ...args, schemaName });
  const layoutName = saved.data && 'schema' in saved.data ? saved.data.schema?.name : undefined;
  const ofLayout = layoutName ? { name: layoutName, framing: scope.args.framing, count: ALL_ROWS } : undefined;
  const { data: schema } = useCaptureTool(scope, 'network_packet_schema', ofLayout);
  const savedFields = schema && 'definition' in schema ? schema.definition.fields : [];

  // The typed fields go to the tools as a layout, so they read the same before and after they are saved.
  const { fields: typed, invalid } = parseFields(scope.params.get('fields') ?? '');
  const anchors = anchorsOf(typed, savedFields);
  const layout = typed.length > 0 ? JSON.stringify({ fields: [...anchors, ...typed] }) : undefined;
  const tried = useCaptureTool(scope, 'network_capture_parse', args && layout ? { ...args, layout } : undefined);
  const rowsOf = ({ data }: typeof saved, isSaved: boolean) => (data?.fields ?? []).map((row) => ({ ...row, isSaved }));
  // The rows of a list are named `stops[0]`, and so on.
  const isAnchor = (row: Placed) => anchors.some(({ name }) => row.name === name || row.name.startsWith(`${name}[`));
  return {
    saved: saved.data,
    layoutName,
    savedFields,
    typed,
    typedLayout: layout,
    invalid,
    rows: [...rowsOf(saved, true), ...rowsOf(tried, false).filter((row) => !isAnchor(row))],
    error: saved.error ?? tried.error,
  };
}

export type PacketFields = ReturnType<typeof usePacketFields>;
