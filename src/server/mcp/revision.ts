import { isData } from '../../events/event.js';

const REVISION_KEY = 'io.modelcontextprotocol/protocolVersion';

/** Only from 2026-07-28 does a message name its revision. */
export function revisionOf(message: unknown): string | undefined {
  const meta = isData(message) && isData(message.params) ? message.params._meta : undefined;
  const revision = isData(meta) ? meta[REVISION_KEY] : undefined;
  return typeof revision === 'string' ? revision : undefined;
}
