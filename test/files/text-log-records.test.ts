import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, scratchFolder } from '../support/harness.js';
import { following, logFile, startFollowing } from './following.js';

const dataIn = async (server) => (await server.all({ types: ['log'] })).map(({ data }) => data);
const UNITY = 'Initialize engine version: 2022.3.1f1\n';

it('names the file of each record when several are followed', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'a.log'), 'ERROR one\n');
  writeFileSync(join(folder, 'b.log'), '{"level":"info","msg":"two","file":"main.go"}\n');
  const server = await startFollowing(following(folder, { match: '*.log', from: 'all' }));
  await eventually(async () => expect(await dataIn(server)).toHaveLength(2));
  expect((await dataIn(server)).sort((a, b) => a.file.localeCompare(b.file))).toMatchObject([
    { file: 'a.log' },
    { file: 'b.log', originalFile: 'main.go' },
  ]);
});

it.each([
  [
    'NullReferenceException: No bow\n  at A ()\n',
    '  at B ()\n  at C ()\n',
    { level: 'error', message: '  at B ()', detail: '  at C ()', continued: true },
  ],
  [
    'No bow\nUnityEngine.Logger:Log (object)\n',
    'UnityEngine.Debug:LogError (object)\nBow:Shoot ()\n',
    { level: 'error', detail: 'Bow:Shoot ()', firstLine: 'No bow', continued: true },
  ],
])('keeps the level of a trace whose end is written after its start was stored: %j', async (start, rest, expected) => {
  const path = logFile(UNITY + start, 'Player.log');
  const first = await startFollowing(following(path));
  await eventually(async () => expect(await dataIn(first)).toHaveLength(2));
  const second = await first.restart(() => appendFileSync(path, rest));
  await eventually(async () => expect((await dataIn(second)).slice(2)).toMatchObject([expected]));
});
