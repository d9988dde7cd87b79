import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { asOwner, bearer, startConfigured } from '../permissions/support.js';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder, scratchFolder } from '../support/harness.js';

const BLANK = { empty: '', whitespace: ' \r\n\t', 'a byte order mark': '\uFEFF', NULs: '\0'.repeat(300) };

describe.each(Object.keys(BLANK))('a settings file that is %s', (name) => {
  it('stops a recorder from starting', async () => {
    const data = scratchFolder();
    writeFileSync(join(data, 'afterlog.json'), BLANK[name]);
    await expect(openRecorder({}, data)).rejects.toThrow(/afterlog\.json is empty.*\{\}/);
  });

  it('leaves a running recorder its token, and is not saved over', async () => {
    const server = await startConfigured({ token: 'secret' });
    const file = join(server.data, 'afterlog.json');
    writeFileSync(file, BLANK[name]);
    expect(() => server.recorder.configuration.reload()).toThrow(/is empty/);
    await expect(asOwner(server)('setMutating', { allow: true })).rejects.toThrow(/is empty/);
    expect(readFileSync(file, 'utf8')).toBe(BLANK[name]);
    expect((await server.post('/v1/tools/query_events', {})).status).toBe(401);
    expect((await runInProcess(['status', '--data', server.data])).stdout).toContain('is running');
  });
});

it('does not replace a settings file that has gone with one that lacks the token', async () => {
  const server = await startConfigured({ token: 'secret' });
  rmSync(join(server.data, 'afterlog.json'));
  await expect(asOwner(server)('setMutating', { allow: true })).rejects.toThrow(/does not exist/);
  expect((await server.post('/v1/tools/query_events', {})).status).toBe(401);
  expect((await server.post('/v1/tools/query_events', {}, bearer('secret'))).status).toBe(200);
});

it.each([{ token: 'secret' }, { permissions: { hiddenKinds: ['chat'] } }, { retention: { maxAgeDays: 900 } }])(
  'does not start without a settings file that held %j, until {} takes its place',
  async (settings) => {
    const data = scratchFolder();
    const file = join(data, 'afterlog.json');
    const start = async () => (await openRecorder({}, data)).recorder.close();
    writeFileSync(file, JSON.stringify(settings));
    await start();
    rmSync(file);
    await expect(start()).rejects.toThrow(/does not exist any more.*save \{\}/);
    expect(await runInProcess(['verify', '--data', data])).toMatchObject({ code: 0 });
    await expect(start()).rejects.toThrow(/does not exist any more/);
    writeFileSync(file, '{}');
    await start();
    rmSync(file);
    await expect(start()).resolves.toBeUndefined();
  },
);

// The default limit is 1,000 fights.
it.each([
  ['', 1010],
  ['{"retention": {', 1],
  ['{"retension": {}}', 1],
])(
  'lets commands inspect and rescue under the settings %j, and change or remove nothing',
  async (content, fightCount) => {
    const data = scratchFolder();
    const file = join(data, 'afterlog.json');
    const settings = JSON.stringify({ throttleMs: 0, retention: { encounters: { maxCount: 5000 } } });
    writeFileSync(file, settings);
    const opened = await openRecorder({}, data);
    const fights = Array.from({ length: fightCount }, (_, n) => [
      { type: 'combat_start', timestamp: 1e12 + n * 60_000 },
      { type: 'combat_end', timestamp: 1e12 + n * 60_000 + 1000 },
    ]);
    await opened.push(fights.flat());
    await opened.call('configure_event_collection', { throttleMs: 70 });
    await opened.recorder.close();

    writeFileSync(file, content);
    const run = (...args) => runInProcess([...args, '--data', data], { input: '{"type":"note"}\n' });
    const reading = [['status'], ['verify'], ['fights'], ['audit'], ['export', '--types', 'note']];
    for (const args of [...reading, ['call', 'query_events'], ['backup', scratchFolder()]]) {
      expect(await run(...args), args[0]).toMatchObject({ code: 0, stderr: expect.stringContaining(file) });
    }
    const changing = [
      ['import', '-'],
      ['call', 'events_delete', 'kinds=combat'],
      ['producers', 'add', 'radar', '--kinds', 'data'],
    ];
    for (const args of changing) expect((await run(...args)).code, args[0]).toBe(1);
    expect(readFileSync(file, 'utf8')).toBe(content);

    writeFileSync(file, settings);
    const { call, all } = await openRecorder({}, data);
    expect((await call('recorder_status')).disk.encounters.count).toBe(fightCount);
    expect((await call('get_event_config')).config.throttleMs).toBe(70);
    expect(await all({ types: ['note'] })).toEqual([]);
  },
);
