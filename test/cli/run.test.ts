import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runCommand, startCommand } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, openRecorder, scratchFolder, startServer } from '../support/harness.js';

const running = (data, script, ...flags) => ['run', '--data', data, ...flags, '--', process.execPath, '-e', script];

it('passes the streams and the exit code through, and records them in order with no recorder running', async () => {
  const data = scratchFolder();
  const script = `
    const say = (stream, text) => new Promise((done) => process[stream].write(text, () => setTimeout(done, 30)));
    (async () => {
      await say('stdout', 'got ' + require('fs').readFileSync(0) + '\\n');
      await say('stderr', 'Error: boom\\n    at main (game.js:1)\\n');
      await say('stderr', 'warning: low\\n');
      await say('stdout', '{"type":"loot","data":{"id":76561198000000001}}\\nno line break');
      process.exitCode = 3;
    })()`;
  expect(await runCommand(running(data, script, '--name', 'trial'), { input: 'é' })).toEqual({
    code: 3,
    stdout: 'got é\n{"type":"loot","data":{"id":76561198000000001}}\nno line break',
    stderr: 'Error: boom\n    at main (game.js:1)\nwarning: low\n',
  });
  expect(await (await openRecorder({}, data)).all({ mark: 'trial', sources: ['trial'] })).toMatchObject([
    { type: 'process_start' },
    { data: { message: 'got é', stream: 'stdout' } },
    { data: { level: 'error', detail: '    at main (game.js:1)', stream: 'stderr' } },
    { data: { level: 'warning' } },
    { type: 'loot', data: { id: '76561198000000001' } },
    { data: { message: 'no line break' } },
    { type: 'process_exit', data: { code: 3 } },
  ]);
});

it.skipIf(process.platform === 'win32')("shows a server's last line at once, and hands it a signal", async () => {
  const { data, all } = await startServer();
  const line = '[12:04:31] [Server thread/INFO]: <Tarn> hello';
  const command = startCommand(running(data, `console.log(${JSON.stringify(line)}); setInterval(() => {}, 1000)`));
  await eventually(async () => expect(await all({ types: ['chat'] })).toMatchObject([{ data: { sender: 'Tarn' } }]));
  expect((await command.stop('SIGTERM')).code).toBe(143);
  expect(await all({ types: ['process_exit'] })).toMatchObject([{ source: 'node', data: { signal: 'SIGTERM' } }]);
});

it('names a program that does not exist, and a format, before anything runs', async () => {
  const data = scratchFolder();
  const missing = await runCommand(['run', '--data', data, '--', 'no-such-program']);
  expect(missing).toMatchObject({ code: 127, stderr: expect.stringContaining('no such program') });
  const unknown = await runInProcess(running(data, 'console.log(1)', '--format', 'untiy'));
  expect(unknown).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('no format "untiy"') });
});

it('expects from a file as Notepad saves it, and names the fault of a broken one', async () => {
  const { data, push } = await startServer();
  await push([{ type: 'ready' }]);
  const path = join(scratchFolder(), 'steps.json');
  const check = (text, ...flags) => {
    writeFileSync(path, text);
    return runInProcess(['expect', path, '--data', data, '--timeout-ms', '0', ...flags]);
  };
  expect(await check('\uFEFF[\r\n{"types": "ready"}\r\n]', '--after-id', '0')).toMatchObject({ code: 0 });
  expect(await check('[{"types": "ready"}]')).toMatchObject({ code: 1, stdout: expect.stringMatching(/^PENDING/) });
  expect(await check('[{"types": "ready"},]')).toMatchObject({ code: 1, stderr: expect.stringContaining('JSON') });
});
