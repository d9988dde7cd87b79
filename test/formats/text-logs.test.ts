import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { Settings } from 'luxon';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Bookmark } from '../../src/connectors/files/bookmark.js';
import { LineReader } from '../../src/connectors/files/line-reader.js';
import { loadFormats } from '../../src/connectors/format-files.js';
import { eventually, openRecorder } from '../support/harness.js';

const T0 = Date.UTC(2026, 2, 1, 20);
const HOUR_MS = 3_600_000;
const formats = loadFormats('no such folder');

/** Restarts the decoder from its saved state before each of the lines numbered in `restarts`. */
function decode(lines, options = {}, restarts = []) {
  const format = formats.detect(Buffer.from(lines.join('\n')), true);
  const create = (saved) => format.createDecoder({ now: T0, ...options }, saved);
  let decoder = create();
  const events = lines.flatMap((line, index) => {
    if (restarts.includes(index)) decoder = create(JSON.parse(JSON.stringify(decoder.save())));
    return decoder.decode(line);
  });
  return { format, events: [...events, ...decoder.flush()], notes: decoder.notes().join(' ') };
}

const timesOf = ({ events }) => events.map(({ timestamp }) => new Date(timestamp).toISOString().slice(0, 19));

const UNITY = [
  'Initialize engine version: 2022.3.1f1',
  '{"type":"auth","data":"ok"}',
  'NullReferenceException: No bow',
  '  at Archer.Shoot () [0x00000] in <0f3a>:0 ',
  '',
  '(Filename: <0f3a> Line: 0)',
  '',
  'Archer.Reload()',
];
const UNREAL = [
  'Log file open, 03/01/26 21:00:00',
  'LogInit: Display: Starting',
  '[2026.03.01-20.00:00:000] not a time, so a continuation',
  '[2026.03.01-20.00.01:000][  0]LogNet: Error: Lost',
  '',
  'the connection',
];

describe('a text log', () => {
  it.each([
    [
      'unity',
      UNITY,
      [{}, { message: UNITY[1] }, { level: 'error', detail: UNITY.slice(3, 6).join('\n') }, { message: UNITY[7] }],
    ],
    ['unreal', UNREAL, [{}, { logger: 'LogInit', detail: UNREAL[2] }, { level: 'error', detail: 'the connection' }]],
    [
      'dalamud',
      ['2026-03-01 20:00:00.000 +00:00 [FTL] [A B] Gone', 'x'],
      [{ level: 'fatal', logger: 'A B', detail: 'x' }],
    ],
    [
      'minecraft',
      ['Launcher 9', '\u001b[33m[20:00:00 WARN]: Slow\u001b[0m'],
      [{}, { level: 'warning', message: 'Slow' }],
    ],
    [
      'json',
      ['{"level":50,"msg":"a\\nb","id":76561198000000001}', 'panic!'],
      [{ level: 'error', message: 'a', detail: 'b', id: '76561198000000001' }, { message: 'panic!' }],
    ],
    ['json', ['{"type":"hit","damage":3}'], [{ type: 'hit', damage: 3 }]],
    ['logfmt', ['level=error msg="a = b" ok=false'], [{ level: 'error', message: 'a = b', ok: false }]],
    [
      'text',
      ['Dear diary, x=1', 'ERROR no ink'],
      [{ level: 'information' }, { level: 'error', message: 'ERROR no ink' }],
    ],
  ])('is read as %s', (name, lines, expected) => {
    const { format, events } = decode(lines);
    expect(format.name).toBe(name);
    expect(events.map(({ data }) => data)).toMatchObject(expected);
  });

  it('gives the same events wherever its decoder is restarted', () => {
    const property = fc.property(fc.constantFrom(UNITY, UNREAL), fc.array(fc.nat(7)), (lines, restarts) => {
      expect(decode(lines, {}, restarts).events).toEqual(decode(lines).events);
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it.each([
    ['{"time":1772395200,"level":"info"}', undefined],
    ['{"volume":3}', true],
    ['width=3 height=4', true],
    ['Read me', true],
  ])('takes %s for a log only if it looks like one', (line, isFallback) => {
    expect(decode([line]).format.isFallback).toBe(isFallback);
  });

  it('says how many lines were not in its format, and reads past a stray NUL', () => {
    const { events, notes } = decode(['{"level":"info","msg":"a"}', '{"msg":"b",}', 'c\0']);
    expect([events.length, notes]).toEqual([3, expect.stringContaining('plain messages: 2.')]);
  });

  it('saves its state under the name of the format that a later line showed', () => {
    const format = formats.detect(Buffer.from('Launcher 9\n'), false);
    const reader = new LineReader(format, { now: T0 }, new Bookmark(''));
    const { progress } = reader.take(Buffer.from(`Launcher 9\n${UNITY.slice(0, 3).join('\n')}\n`));
    const resumed = new LineReader(
      formats.lineFormat('unity'),
      { now: T0 },
      new Bookmark('', { revision: 1, progress }),
    );
    resumed.take(Buffer.from(`${UNITY[3]}\n`));
    expect(resumed.flush().events).toMatchObject([{ data: { message: UNITY[2], detail: UNITY[3].trimEnd() } }]);
  });

  it('still takes events after a few bad lines for NDJSON', () => {
    expect(formats.detect(Buffer.from('oops\n{"a":1}\n{"type":"note"}\n'), true).name).toBe('ndjson');
  });

  it('keeps a record that is too large for one event, and counts bytes that are not UTF-8', async () => {
    const { importBytes, all } = await openRecorder();
    const frames = Array.from({ length: 3000 }, (_, index) => `at Frame${index} ${'x'.repeat(90)}`);
    const lines = ['[Error  :Mod] caf\xe9 \xff', ...frames, `[Info   :Mod] ${'y'.repeat(300_000)}`];
    const { skipped, notes } = await importBytes(Buffer.from(lines.join('\n'), 'latin1'));
    const stored = (await all()).map(({ data }) => `${data.message}${data.detail ?? ''}`).join('');
    expect([skipped, notes.at(-1)]).toEqual([0, expect.stringContaining('2 bytes are not UTF-8')]);
    expect(stored.replaceAll('\n', '')).toBe(`caf\uFFFD \uFFFD${frames.join('')}${'y'.repeat(300_000)}`);
  });

  it('shows the last record of a live stream without waiting for the next, and keeps what continues it', async () => {
    const { recorder, all } = await openRecorder();
    const stream = new PassThrough();
    const done = recorder.importer.import(stream, { name: 'server', live: true });
    stream.write('Starting\n[20:00:00] [main/ERROR]: Failed\n');
    await eventually(async () => expect(await all()).toHaveLength(2));
    stream.end('at Main.run\n');
    await done;
    expect((await all()).map(({ data }) => data).slice(1)).toEqual([
      { level: 'error', thread: 'main', message: 'Failed' },
      { level: 'error', message: 'at Main.run', continued: true },
    ]);
  });
});

describe('a crash', () => {
  const [JSON_LINE, LOGFMT] = ['{"level":"error","msg":"a"}', 'level=info msg=a'];
  const PYTHON = ['Traceback (most recent call last):', '  File "a.py", line 1', '    x()', 'db.Locked: busy'];
  const CHAINED = [...PYTHON, '', 'During handling of the above exception, another exception occurred:', '', ...PYTHON];
  const JAVA = ['java.io.IOException: pipe', '\tat a.B.c(B.java:1)', 'Caused by: x', '\t... 3 more'];
  const NODE = ['TypeError: x is undefined', '    at main (/a.js:1:1)'];
  const GO = ['panic: runtime error', '', 'goroutine 1 [running]:', 'main.(*T).f(0x1, {0x2})', '\t/a.go:12 +0x1d'];

  it.each([
    [JSON_LINE, NODE, 'error'],
    [JSON_LINE, PYTHON, 'error'],
    [LOGFMT, GO, 'fatal'],
    ['ERROR a', GO, 'fatal'],
    ['WARN a', NODE, 'error'],
    ['INFO a', CHAINED, 'error'],
    ['INFO a', ['ERROR Save failed', ...CHAINED], 'error'],
    ['INFO a', ['SEVERE: Giving up', ...JAVA], 'error'],
    ['[20:00:00] [main/INFO]: <Ash> hello', JAVA, 'error'],
  ])('after %s is one event: %j', (other, [message, ...rest], level) => {
    const lines = [other, message, ...rest, other];
    const { events } = decode(lines);
    expect(events).toHaveLength(3);
    expect(events[1].data).toEqual({ level, message, detail: rest.join('\n').replace(/^\n/, '') });
    expect(decode(lines, {}, [...lines.keys()]).events).toEqual(events);
  });
});

describe('a line of JSON', () => {
  it.each([
    ['{"level":"error","msg":"NaN \\" NaN","v":[NaN,-Infinity]}', { message: 'NaN " NaN', v: ['NaN', '-Infinity'] }],
    ['{"level":"error","msg":"cut sho', {}],
    ['{"level":30,"severity":"error","msg":"a"}', { originalLevel: 30 }],
  ])('is an error: %s', (line, data) => {
    expect(decode(['{"level":"info","msg":"a"}', line]).events[1].data).toMatchObject({ level: 'error', ...data });
  });

  it.each([
    ['{"type":"a","timestamp":1772395200000}', 'json'],
    ['{"type":"a","data":{}}', 'ndjson'],
  ])('such as %s, before lines with keys of their own, is %s', (line, name) => {
    const content = [line, '{"type":"a","user":"b"}', '{"type":"a","user":"c"}'].join('\n');
    expect(formats.detect(Buffer.from(content), true).name).toBe(name);
  });

  it('is named by its number if it is damaged', async () => {
    const { importBytes } = await openRecorder();
    const { notes } = await importBytes('{"level":"info","msg":"a"}\n\n{"msg":\n');
    expect(notes).toContainEqual(expect.stringContaining('The first is line 3.'));
  });
});

describe('a JSON document', () => {
  it.each([
    ['an array', '\uFEFF[{"msg":"é ]\\"}"},\n {"list":[{}]}]', 'json', ['é ]"}', '{"list":[{}]}']],
    ['indented objects', '{\n  "@t": "2026-03-01T20:00:00Z",\n  "@m": "a"\n}\n{\n  "@m": "b"\n}', 'clef', ['a', 'b']],
    [
      'OTLP',
      JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords: [{ body: { stringValue: 'a' } }] }] }] }, null, 1),
      'otlp',
      ['a'],
    ],
  ])('is read from %s', async (_, content, format, messages) => {
    const { importBytes, all } = await openRecorder();
    expect(await importBytes(content)).toMatchObject({ format, skipped: 0 });
    expect((await all()).map(({ data }) => data.message)).toEqual(messages);
  });

  it('keeps the whole objects of an array that is cut short', async () => {
    const { importBytes } = await openRecorder();
    expect(await importBytes('[{"a":1},{"a"')).toMatchObject({
      events: 1,
      problems: ['object 2: The JSON is cut short here.'],
    });
  });

  it("reads the spellings of OTLP's ids and enums that exporters have used, and reports a bad span", async () => {
    const { importBytes, all } = await openRecorder();
    const spans = [
      { spanId: 'AAECAwQFBgc=', kind: 'SPAN_KIND_SERVER', status: { code: 'STATUS_CODE_ERROR' } },
      { spanId: [0, 1, 2, 3, 4, 5, 6, 7], kind: 2, status: { code: 'ERROR' } },
      { kind: 'SIDEWAYS' },
    ];
    const { problems } = await importBytes(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }));
    const span = { data: { spanId: '0001020304050607', spanKind: 'server', status: 'error' } };
    expect(await all()).toMatchObject([span, span]);
    expect(problems).toEqual([expect.stringContaining('kind')]);
  });
});

describe('the time of a line', () => {
  const minecraft = (...times) => times.map((time) => `[${time}] [main/INFO]: tick`);
  const source = (time) => [`L 03/01/2026 - ${time}: tick`];
  function useZone(zone) {
    vi.stubEnv('TZ', zone);
    Settings.resetCaches();
    onTestFinished(() => Settings.resetCaches());
  }

  it.each([1772395200, 1772395200000, '1772395200000000', '1772395200000000000', '"2026-03-01T21:00:00+01:00"'])(
    'may be %s',
    (time) => expect(decode([`{"ts":${time},"msg":"a"}`]).events[0].timestamp).toBe(T0),
  );

  it.each([
    ['[Sun Mar 01 20:00:00 2026] [error] a', 'error'],
    ['[Sun Mar 01 20:00:00.000000 2026] [core:crit] a', 'fatal'],
    ['Mar  1 20:00:00 box sshd[1]: Failed password', 'information'],
    ['Mar  1 20:00:00 box sshd[1]: error: a', 'error'],
    ['03-01 20:00:00.000  1234  1234 W Unity   : a', 'warning'],
    ['03-01 20:00:00.000 E/Unity( 12): a', 'error'],
  ])('is read from %s, with the level', (line, level) => {
    expect(decode([line], { timeZone: 'UTC' }).events).toMatchObject([{ timestamp: T0, data: { level } }]);
  });

  it('keeps its own milliseconds and zone among lines of the same second', () => {
    const lines = ['00.120 +01:00', '00.007 +01:00', '00.007 +02:00', '01.999 +02:00'].map(
      (end) => `2026-03-01 21:00:${end} [INF] a`,
    );
    expect(decode(lines).events.map(({ timestamp }) => timestamp - T0)).toEqual([120, 7, 7 - HOUR_MS, 1999 - HOUR_MS]);
  });

  it("may have a month in the player's language", () => {
    const lines = minecraft('01mars2026 10:00:00.000', '01Okt.2026 10:00:00.000', '0112月2026 10:00:00.000');
    expect(timesOf(decode(lines, { timeZone: 'UTC' })).map((time) => time.slice(5, 7))).toEqual(['03', '10', '12']);
  });

  it("is the first time of the log for the lines before that, and the file's for a log with none", () => {
    expect(decode(UNREAL).events.map(({ timestamp }) => timestamp)).toEqual(Array(3).fill(T0 + 1000));
    expect(decode(UNITY, { modifiedAt: 5000 })).toMatchObject({
      events: { 0: { timestamp: 5000 } },
      notes: expect.stringMatching(/last changed/),
    });
  });

  it("takes its date from the file's name, and follows midnight", () => {
    const result = decode(minecraft('23:59:58', '00:00:01', '23:59:59'), {
      fileName: '2025-12-31-1.log.gz',
      timeZone: 'UTC',
    });
    expect(timesOf(result)).toEqual(['2025-12-31T23:59:58', '2026-01-01T00:00:01', '2025-12-31T23:59:59']);
    expect(result.notes).toContain("on 2025-12-31, going by the file's name");
  });

  it('takes its date so that the log ends before the file was last changed', async () => {
    const { importBytes, all } = await openRecorder();
    await importBytes(minecraft('08:00:00', '23:00:00', '19:00:00').join('\n'), { modifiedAt: T0, timeZone: 'UTC' });
    expect(timesOf({ events: await all() })).toEqual([
      '2026-02-28T08:00:00',
      '2026-02-28T23:00:00',
      '2026-03-01T19:00:00',
    ]);
  });

  it("is in the machine's zone unless one is given, through the hour that occurs twice", () => {
    useZone('Europe/Berlin');
    const result = decode(['02:59:00', '02:01:00'].map((time) => `L 10/26/2025 - ${time}: tick`));
    expect(timesOf(result)).toEqual(['2025-10-26T00:59:00', '2025-10-26T01:01:00']);
    expect(result.notes).toContain('Europe/Berlin');
    expect(decode(source('20:00:00'), { timeZone: '-05:00' })).toMatchObject({
      events: [{ timestamp: T0 + 5 * HOUR_MS }],
      notes: '',
    });
  });

  it.each([
    ['ahead', source('21:00:00'), { liveTime: () => T0 + 300 }],
    ['behind', source('15:00:00'), { liveTime: () => T0 + 300 }],
    ['ahead, in a line written earlier', source('21:00:00'), { modifiedAt: T0 + 300 }],
    ['ahead, with no date', minecraft('01:30:00'), { liveTime: () => T0 + 300 }],
  ])("is corrected when the log's zone proves to be %s", (_, lines, evidence) => {
    useZone('UTC');
    expect(decode(lines, evidence)).toMatchObject({
      events: [{ timestamp: T0 }],
      notes: expect.stringMatching(/when they were written/),
    });
  });
});
