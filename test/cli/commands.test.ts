import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { chatLine, zoneLine } from '../support/act-lines.js';
import { runCommand, spawnRecorder, startCommand } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { connectMcp, eventually, openRecorder, postJson, scratchFolder, startServer } from '../support/harness.js';

const LOG = `${zoneLine(0)}\n${chatLine(1000, 'Tarn Oakheart', 'ready')}\n`;

function fileWith(content, name = 'my log é.log') {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

async function succeed(args, { run = runInProcess, ...options } = {}) {
  const { code, stdout, stderr } = await run(args, options);
  expect(code, stderr).toBe(0);
  return stdout;
}

function expectOneSentence({ code, stderr }, pattern) {
  expect(code).not.toBe(0);
  expect(stderr.trimEnd().split('\n')).toEqual([expect.stringMatching(pattern)]);
}

describe.each([
  // A real process shows that a command which opens the directory itself also lets go of it and exits.
  ['on its own', async () => scratchFolder(), runCommand],
  ['through a running recorder', async () => (await startServer({ token: 'secret' })).data, runInProcess],
])('a command %s', (_, dataDirectory, run) => {
  it('imports, queries, reports, verifies and backs up', async () => {
    const at = ['--data', await dataDirectory()];
    const file = fileWith(LOG);
    const imported = await succeed(['import', file, '-', '--json', ...at], { run, input: '{"type":"note"}\nbad\n' });
    expect(imported.trim().split('\n').map(JSON.parse)).toMatchObject([
      { file, format: 'act', events: 2, skipped: 0, encounters: [], captures: [] },
      { file: '-', format: 'ndjson', events: 1, skipped: 1 },
    ]);
    const page = JSON.parse(await succeed(['call', 'query_events', 'types=chat', 'where=message ~ READY', ...at]));
    expect(page.events).toMatchObject([{ source: 'my log é.log', imported: true }]);
    expect(await succeed(['status', ...at])).toMatch(/3 events[\s\S]*my log é.log +import/);
    expect(await succeed(['verify', ...at])).toContain('3 events intact, 0 problems');

    const copy = join(scratchFolder(), 'copy');
    await succeed(['backup', copy, ...at], { run });
    const restored = await openRecorder({}, copy);
    expect([restored.recorder.log.streamId, (await restored.all()).length]).toEqual([page.streamId, 3]);
    expectOneSentence(await run(['backup', copy, ...at]), /not empty/);
  });

  it('names each file that it cannot import, and imports the others', async () => {
    const unknown = fileWith('\0binary\0\0\n'.repeat(500_000));
    const args = ['import', 'missing.log', unknown, fileWith(LOG), '--data', await dataDirectory()];
    const { code, stdout, stderr } = await runInProcess(args);
    expect(code).toBe(1);
    expect(stderr.trim().split('\n')).toEqual([
      'afterlog: missing.log: There is no such file.',
      expect.stringContaining('The format is unknown'),
    ]);
    expect(stdout).toContain('act, 2 events');
  });
});

describe('call', () => {
  it('takes JSON, a file and pairs together, and fails with the error code', async () => {
    const { data, push } = await startServer();
    await push([{ type: 'a' }, { type: 'b' }, { type: 'c' }]);
    const words = ['{"count":1}', `@${fileWith('\uFEFF{"afterId": 0}\r\n')}`, 'types=b', 'types=c'];
    expect(JSON.parse(await succeed(['call', 'query_events', ...words, '--data', data])).events).toMatchObject([
      { id: 2 },
    ]);
    expectOneSentence(await runInProcess(['call', 'query_events', 'afterId=9', '--data', data]), /invalid_cursor/);
    expectOneSentence(await runInProcess(['call', 'query_events', '{types:[a]}', '--data', data]), /key=value/);
  });
});

describe('export', () => {
  it('writes NDJSON that imports again unchanged', async () => {
    const { data, push, all } = await startServer();
    await push([
      { type: 'a', subject: null, data: { text: 'x'.repeat(200_000), none: null } },
      { type: 'b', kind: 'log' },
    ]);
    const copy = await openRecorder();
    await copy.importBytes(await succeed(['export', '--data', data]));
    expect(await copy.all()).toEqual((await all()).map((event) => ({ ...event, imported: true })));
  });

  it("writes CSV in which users' text stays text", async () => {
    const { data, push } = await startServer();
    await push([
      { type: 'chat', timestamp: 0, subject: '=1+1', data: { message: '@SUM(A1), "hi"\nthere', n: -5 } },
      { type: 'b' },
    ]);
    const output = join(scratchFolder(), 'out.csv');
    await succeed(['export', '-o', output, '--types', 'chat', '--fields', 'message,n', '--data', data]);
    expect(readFileSync(output, 'utf8').split('\r\n')).toEqual([
      '\uFEFFid,timestamp,time,source,kind,type,subject,imported,message,n,data',
      `1,0,1970-01-01T00:00:00.000Z,push,chat,chat,'=1+1,,"'@SUM(A1), ""hi""\nthere",-5,"{""message"":""@SUM(A1), \\""hi\\""\\nthere"",""n"":-5}"`,
      '',
    ]);
  });
});

describe('fights', () => {
  it('puts figures under their headings, and gives no rate for a fight of no length', async () => {
    const { data, push } = await startServer();
    const events = [
      { type: 'combat_start', data: { name: 'Ogre' } },
      { type: 'damage', data: { sourceName: 'Ann', targetName: 'Ogre', amount: 500 } },
      { type: 'combat_end', data: { outcome: 'kill' } },
    ];
    await push(events.map((event) => ({ ...event, timestamp: 1_790_000_000_000 })));
    expect(await succeed(['fights', 'last', '--data', data])).toContain(
      ['Damage  Job  Total  DPS   Share  Crit', 'Ann            500       100.0%  0.0%'].join('\n'),
    );
  });
});

describe('tail', () => {
  it('prints earlier and new events, across a restart, without letting them steer the terminal', async () => {
    const first = await startServer();
    await first.push([{ type: 'old' }, { type: 'recent' }]);
    const { output, stop } = startCommand(['tail', '-n', '1', '--data', first.data]);
    await eventually(() => expect(output.stdout).toContain('recent'));
    await (await first.restart()).push([{ type: 'new', subject: '\u001b[2Jwiped\nforged' }]);
    await eventually(() => expect(output.stdout).toContain('new  \\u001b[2Jwiped\\nforged\n'));
    expect(await stop('SIGINT')).toMatchObject({ code: 0, stdout: expect.not.stringContaining('old') });
  });
});

describe('serve', () => {
  it.each(['SIGINT', 'SIGTERM'])('flushes and releases waiters on %s', async (signal) => {
    const data = scratchFolder();
    const recorder = await spawnRecorder(data, [], { env: { AFTERLOG_THROTTLE_MS: '60000' } });
    await postJson(
      `${recorder.url}/v1/events`,
      [1, 2].map((to) => ({ type: 'hp_change', data: { to } })),
    );
    const { call } = await connectMcp(recorder.url);
    const waiting = call('events_wait', { types: ['never'], timeoutMs: 50_000 });
    await eventually(async () => expect((await recorder.call('recorder_status')).parkedWaits).toBe(1));
    expect(await recorder.stop(signal)).toMatchObject({ code: 0, stderr: '' });
    expect(await waiting).toMatchObject({ timedOut: true, stopping: true, lastId: 2 });
    expect(await (await openRecorder({}, data)).all()).toHaveLength(2);
  });

  it('serves the demo where the variables say, with no real source, and other commands reach it', async () => {
    const connectors = JSON.stringify([{ type: 'file', name: 'my-own-log', path: fileWith(LOG) }]);
    const env = { AFTERLOG_PORT: '0', AFTERLOG_TOKEN: 'a-token-for-agents', AFTERLOG_CONNECTORS: connectors };
    const { child, output, stop } = startCommand(['serve', '--demo'], { env });
    while (!output.stdout.includes('as --data')) await once(child.stdout, 'data');
    const [, url, data] = /listening on (\S+).*Data +([^\n]+)/s.exec(output.stdout);
    expect(new URL(url).port).not.toBe('18778');
    expect((await fetch(`${url}/health`)).status).toBe(401);
    const status = await succeed(['status', '--data', data]);
    expect(status).toContain('simulated-raid');
    expect(status).not.toContain('my-own-log');
    await stop();
  });

  it('refuses a locked directory and a busy port', async () => {
    const { data, url } = await startServer();
    expectOneSentence(await runCommand(['serve', '--port', '0', '--data', data]), /locked by a running recorder/);
    expectOneSentence(
      await runCommand(['serve', '--port', new URL(url).port, '--data', scratchFolder()]),
      /port is in use/,
    );
  });

  it('refuses a bad setting and a bad flag', async () => {
    const config = fileWith('{"retention": {"maxBytes": "lots"}}');
    expectOneSentence(
      await runCommand(['serve', '--port', '0', '--data', scratchFolder(), '--config', config]),
      /retention\.maxBytes/,
    );
    expectOneSentence(await runCommand(['serve', '--port', 'high', '--data', scratchFolder()]), /whole number/);
  });
});
