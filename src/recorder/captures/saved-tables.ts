import { OPCODE_ORIGINS, type OpcodeTableOrigin } from '../../events/capture.js';
import { stateNamespace } from '../../events/commit/commit.js';
import { parseOpcodeTable } from '../../packets/opcode-table.js';
import type { Dependencies } from '../dependencies.js';
import { SavedValues } from '../saved-values.js';

/** Keyed by hash. A table is kept while it is current or a capture uses it. */
export const OPCODE_TABLES = stateNamespace<OpcodeTableOrigin & { base64: string }>('opcode-table');

/** Makes a table current, if it is valid. Returns whether it differs from the one before. */
export async function installTable(
  { store, pipeline }: Dependencies,
  bytes: Buffer,
  from: Pick<OpcodeTableOrigin, 'source' | 'origin'>,
): Promise<boolean> {
  const origins = new SavedValues(OPCODE_ORIGINS, store.state, pipeline);
  const tables = new SavedValues(OPCODE_TABLES, store.state, pipeline);
  const { sha256 } = parseOpcodeTable(bytes);
  if (sha256 === origins.get('current')?.sha256) return false;
  const current = { ...from, sha256, loadedAt: Date.now() };
  await Promise.all([
    tables.set(sha256, { ...current, base64: bytes.toString('base64') }),
    origins.set('current', current),
  ]);

  const pinned = store.archives.list('captures').map(({ summary }) => summary.opcodeTable);
  const inUse = new Set([origins.get('current')?.sha256, ...pinned]);
  await Promise.all(tables.list().map(([hash]) => inUse.has(hash) || tables.set(hash, undefined)));
  return true;
}
