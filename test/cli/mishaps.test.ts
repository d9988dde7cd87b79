import { existsSync, lstatSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { reachRecorder } from '../../src/cli/remote.js';
import { runCommand, spawnRecorder, startCommand } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder, scratchFolder, startServer } from '../support/harness.js';

const isWindows = process.platform === 'win32';

it('imports every file though nobody reads its report', async () => {
  const [data, folder] = [scratchFolder(), scratchFolder()];
  const files = ['a', 'b', 'c'].map((type) => {
    writeFileSync(join(folder, type), `{"type":"${type}"}\n`);
    return join(folder, type);
  });
  const { child, exited } = startCommand(['import', ...files, '--data', data]);
  child.stdout.destroy();
  expect(await exited).toMatchObject({ code: 0, stderr: '' });
  expect((await (await openRecorder({}, data)).all()).map(({ type }) => type)).toEqual(['a', 'b', 'c']);
});

it.skipIf(isWindows)('keeps recording when its log has no reader, and stops cleanly with its terminal', async () => {
  const data = scratchFolder();
  const { child, call, stop } = await spawnRecorder(data, [], { env: { AFTERLOG_REQUEST_LOG: '1' } });
  child.stderr.destroy();
  for (let calls = 0; calls < 3; calls++) expect((await call('query_events')).events).toEqual([]);
  expect([(await stop('SIGHUP')).code, existsSync(join(data, 'recorder.json'))]).toEqual([0, false]);
});

it.each(['verify', 'export'])('does not let %s succeed on a mistyped directory', async (command) => {
  const data = join(scratchFolder(), 'typo');
  const { code, stderr } = await runInProcess([command, '--data', data]);
  expect([code, stderr, existsSync(data)]).toEqual([1, expect.stringContaining('check --data'), false]);
});

it.each([[['import']], [['export', '-o']]])('keeps %s away from the database', async (words) => {
  const { data } = await startServer();
  const { code, stderr } = await runInProcess([...words, join(data, 'afterlog.db'), '--data', data]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("the recorder's own database")]);
});

it.skipIf(isWindows)('exports through a link, and to standard output for "-"', async () => {
  const { data, push } = await startServer();
  await push([{ type: 'note' }]);
  const [file, link] = ['file', 'link'].map((name) => join(data, name));
  writeFileSync(file, 'earlier');
  symlinkSync(file, link);
  const [{ stdout }] = await Promise.all(['-', link].map((to) => runCommand(['export', '-o', to, '--data', data])));
  expect(JSON.parse(stdout)).toMatchObject({ type: 'note' });
  expect([lstatSync(link).isSymbolicLink(), readFileSync(file, 'utf8')]).toEqual([true, stdout]);
});

it('says why tail shows nothing after an import', async () => {
  const { data, importBytes } = await startServer();
  await importBytes('{"type":"a"}\n{"type":"b"}\n');
  expect(await runInProcess(['tail', '--no-follow', '--data', data])).toMatchObject({
    stdout: '',
    stderr: 'Passed over 2 imported events; see --include-imported.\n',
  });
});

it("does not carry on as an agent, blind to tells, once a restart has changed the owner's token", async () => {
  const first = await startServer();
  const access = await reachRecorder(first.data);
  const second = await first.restart();
  await second.push([{ type: 'chat', data: { channel: 'tell', message: 'psst' } }]);
  // The first call may fail for its dead connection alone.
  await access.call('query_events', {}).catch(() => {});
  await expect(access.call('query_events', {})).rejects.toMatchObject({ code: 'forbidden' });
  expect(await (await reachRecorder(second.data)).call('query_events', {})).toMatchObject({ count: 1 });
});

it('expands wildcards that a shell has left alone', async () => {
  const folder = scratchFolder();
  for (const [type, name] of Object.entries({ b: 'net (2).LOG', a: 'net (1).log', other: 'net (3)xlog' })) {
    writeFileSync(join(folder, name), `{"type":"${type}"}\n`);
  }
  const data = scratchFolder();
  const { stderr } = await runInProcess([
    'import',
    join(folder, 'net (?)*.log'),
    join(folder, '*.csv'),
    '--data',
    data,
  ]);
  expect(stderr).toMatch(/\*\.csv: There is no such file/);
  expect((await (await openRecorder({}, data)).all()).map(({ type }) => type)).toEqual(['a', 'b']);
});

it.each(['latin1', 'utf16le'])(
  'refuses arguments saved as %s, instead of searching for other text',
  async (encoding) => {
    const data = scratchFolder();
    const file = join(data, 'arguments.json');
    writeFileSync(file, '{"contains": "épée"}', encoding);
    const { code, stderr } = await runInProcess(['call', 'query_events', `@${file}`, '--data', data]);
    expect([code, stderr]).toEqual([1, expect.stringContaining('is not UTF-8 text')]);
  },
);

it.each([
  ['packets.pcapng', [], '--capture'],
  ['events.ndjson', ['--fields', 'amount'], '--format csv'],
])('does not export something else than was asked for to %s', async (name, flags, remedy) => {
  const data = scratchFolder();
  const { code, stderr } = await runInProcess(['export', '-o', join(data, name), ...flags, '--data', data]);
  expect([code, stderr, existsSync(join(data, name))]).toEqual([1, expect.stringContaining(remedy), false]);
});

it('fails an import whose every event was rejected', async () => {
  const { data, push } = await startServer();
  await push(Array.from({ length: 10_000 }, (_, n) => ({ type: `junk${n}` })));
  const { code, stderr } = await runInProcess(['import', '-', '--data', data], { input: '{"type":"new"}\n' });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/distinct types.*Nothing was stored/s)]);
});

it.each([
  ['call', 'events_stats', '{types:[death]}'],
  ['call', 'events_stats', "'{types:[death]}'"],
  ['expect', "'{minLevel:error,absent:true}'"],
  ['expect', '[{types:[death]}]'],
])('says that the shell took the quotes out of the JSON in %s %s', async (...words) => {
  const { code, stderr } = await runInProcess([...words, '--data', scratchFolder()]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/removed its double quotes.*@file/)]);
});
