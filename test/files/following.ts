import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eventually, openRecorder, readAll, scratchFolder } from '../support/harness.js';

export const lines = (...numbers) => numbers.map((n) => `${JSON.stringify({ type: 'note', data: { n } })}\n`).join('');

export const following = (path, more = {}) => ({
  connectors: [{ type: 'file', name: 'game', path, pollMs: 20, ...more }],
});

export const notesIn = (server, filter = {}) => readAll(server.call, { types: ['note'], ...filter });

export const expectNumbers = (server, expected, filter = {}) =>
  eventually(async () => expect((await notesIn(server, filter)).map(({ data }) => data.n)).toEqual(expected));

export function logFile(content, name = 'spiel log é.ndjson') {
  const path = join(scratchFolder(), name);
  if (content !== undefined) writeFileSync(path, content);
  return path;
}

export function writeOld(path, content, secondsAgo) {
  writeFileSync(path, content);
  utimesSync(path, Date.now() / 1000 - secondsAgo, Date.now() / 1000 - secondsAgo);
}

/** A recorder with its connectors running. `restart` calls `meanwhile` while it is stopped. */
export async function startFollowing(settings, data = undefined) {
  const opened = await openRecorder(settings, data);
  opened.recorder.startConnectors();
  return {
    ...opened,
    gaps: () => opened.all({ types: ['gap'] }),
    async restart(meanwhile = () => {}, changed = settings) {
      await opened.recorder.close();
      meanwhile();
      return startFollowing(changed, opened.data);
    },
  };
}
