import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRecorder } from '../support/harness.js';

export const pushed = (hex, data = {}, envelope = {}) => ({ type: 'packet', ...envelope, data: { hex, ...data } });

export function opcodeTable(server, client = {}) {
  const list = (names) => Object.entries(names).map(([name, opcode]) => ({ name, opcode }));
  const lists = {
    ServerZoneIpcType: list(server),
    ClientZoneIpcType: list(client),
    ServerChatIpcType: list({ Whisper: 1 }),
  };
  return JSON.stringify([{ region: 'CN', version: '9.9', lists }]);
}

export const saveTable = (data, ...names) => writeFileSync(join(data, 'opcodes.json'), opcodeTable(...names));

/** Imports a file, and gives `ask`, which calls a `network_capture_` tool on its capture. */
export async function importCapture(file, opened) {
  const harness = opened ?? (await openRecorder());
  const report = await harness.importBytes(file);
  const [sessionId] = report.captures;
  const ask = (tool, args = {}) => harness.call(`network_capture_${tool}`, { sessionId, ...args });
  return { ...harness, report, sessionId, ask };
}
