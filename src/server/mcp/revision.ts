import { isData } from '../../events/event.js';

const REVISION_KEY = 'io.modelcontextprotocol/protocolVersion';

/** The protocol revision that a message declares. Messages of revisions before 2026-07-28 declare none. */
export function revisionOf(message: unknown): string | undefined {
  const meta = isData(message) && isData(message.params) ? message.params._meta : undefined;
  const revision = isData(meta) ? meta[REVISION_KEY] : undefined;
  return typeof revision === 'string' ? revision : undefined;
}
