import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bundle, ipc, join, pcapFile, tcpPackets, zeros } from '../packets/build.js';
import { actLine, BOSS, chatLine, damageLine, TANK, zoneLine } from '../support/act-lines.js';
import { openRecorder } from '../support/harness.js';

const LINES = [
  zoneLine(0),
  chatLine(1, 'Tarn Oakheart', 'héllo 世界'),
  damageLine(2, TANK, BOSS, 70_000),
  chatLine(3, 'Mira', 'bye'),
];
const LOG = `${LINES.join('\n')}\n`;
const GAME_KINDS = { kinds: ['chat', 'combat', 'state', 'log', 'data'] };

const notes = (from, to, pad = () => '') =>
  Array.from(
    { length: to - from },
    (_, n) => `${JSON.stringify({ type: 'note', data: { n: from + n, pad: pad(from + n) } })}\n`,
  ).join('');
const numbers = async (all) => (await all({ types: ['note'] })).map(({ data }) => data.n);
const upTo = (count) => Array.from({ length: count }, (_, n) => n);

async function eventsOf(live, pieces) {
  const afterId = live.recorder.log.lastId;
  const report = await live.recorder.importer.import(Readable.from(pieces), { name: 'a.log', again: true });
  const { events } = await live.call('query_events', { ...GAME_KINDS, afterId });
  return { skipped: report.skipped, events: events.map(({ id, source, ...rest }) => rest) };
}

describe('reading a log', () => {
  it('gives the same events wherever the bytes are split', async () => {
    const live = await openRecorder();
    const bytes = Buffer.from(`${LINES.slice(0, 2).join('\r\n')}\r\n`);
    const whole = await eventsOf(live, [bytes]);
    expect(whole.events.at(-1).data.message).toBe('héllo 世界');
    for (let at = 1; at < bytes.length; at++) {
      expect(await eventsOf(live, [bytes.subarray(0, at), bytes.subarray(at)])).toEqual(whole);
    }
    expect(
      await eventsOf(
        live,
        [...bytes].map((byte) => Buffer.of(byte)),
      ),
    ).toEqual(whole);
  });

  it.each([
    ['CRLF', LOG.replaceAll('\n', '\r\n')],
    ['a BOM', `\uFEFF${LOG}`],
    ['blank lines', `\n \r\n${LOG.replaceAll('\n', '\n\n')}`],
    ['no final newline', LOG.trimEnd()],
    ['gzip', gzipSync(LOG)],
    ['gzip in several members', Buffer.concat(LINES.map((line) => gzipSync(`${line}\n`)))],
  ])('is not changed by %s', async (_, variant) => {
    const live = await openRecorder();
    expect(await eventsOf(live, [Buffer.from(variant)])).toEqual(await eventsOf(live, [Buffer.from(LOG)]));
  });

  it('reports each bad line by its number, counts it, and stores the rest', async () => {
    const { importBytes, all, call } = await openRecorder();
    const lines = [
      'title',
      '{"type":"note","data":{"n":0}}',
      '',
      '{"type":"note",',
      '{"type":"note","kind":"?"}',
      'x'.repeat(3 << 20),
    ];
    const report = await importBytes(`${lines.join('\n')}\n${notes(1, 2)}`);
    expect(report).toMatchObject({ format: 'ndjson', events: 2, skipped: 4 });
    expect(report.problems.map((problem) => problem.split(':')[0])).toEqual(['line 1', 'line 4', 'line 5', 'line 6']);
    expect(report.problems[3]).toMatch(/limit of 1 MiB/);
    expect(await numbers(all)).toEqual([0, 1]);
    expect((await call('recorder_status')).sources).toMatchObject([{ name: 'test.log', via: 'import', rejected: 4 }]);
  });

  it('keeps original lines on request', async () => {
    const { importBytes, all } = await openRecorder();
    await importBytes(LOG.replaceAll('\n', '\r\n'), { keepRaw: true });
    expect((await all(GAME_KINDS)).flatMap(({ data }) => data.raw ?? [])).toEqual(LINES);
  });

  it('keeps a line type that it does not know, and shows when each type was last seen', async () => {
    const { importBytes, all, call } = await openRecorder();
    await importBytes(`${LOG}${actLine(999, 4, 'brand', 'new')}\n`);
    const [unknown] = await all({ contains: 'brand' });
    expect(unknown.kind).toBe('log');
    const { types } = await call('recorder_status');
    expect(types).toContainEqual(
      expect.objectContaining({ type: unknown.type, count: 1, lastSeenAt: expect.any(Number) }),
    );
  });

  it.each([
    ['an image', Buffer.from('\x89PNG\r\n\x1a\n\0\0\0\rIHDR\n', 'latin1'), 'binary'],
    ['UTF-16', Buffer.from(`\uFEFF${LOG}`, 'utf16le'), 'UTF-16'],
    ['UTF-16 without a BOM', Buffer.from('Loading\nLoaded\n', 'utf16le').swap16(), 'UTF-16'],
    ['lines that end in CR alone', LOG.replaceAll('\n', '\r'), 'CR alone'],
    ['plain lines that end in CR alone', 'Loading\rLoaded\r', 'CR alone'],
    ['a gzip bomb of zeros', gzipSync(Buffer.alloc(100 << 20)), 'binary'],
  ])('refuses %s, and names the cause', async (_, content, cause) => {
    const { importBytes, all } = await openRecorder();
    const error = { code: 'unknown_format', message: expect.stringContaining(cause) };
    await expect(importBytes(content)).rejects.toMatchObject(error);
    expect(await all()).toEqual([]);
  });

  it.each([
    ['an ACT time with a space', LOG.replaceAll('10T20', '10 20'), /^line 1: "2026-01-10 20:.*ISO 8601/],
    ['an ACT time without an offset', LOG.replaceAll('+00:00', ''), /^line 1: .*UTC offset/],
    ['a WoW date with dots', '16.5.2025 20:00:00.000  ZONE_CHANGE,1,"Keep",0\n', /^line 1: "16.5.2025 .*month first/],
  ])('names %s as the fault', async (_, content, fault) => {
    const { importBytes } = await openRecorder();
    const { events, problems } = await importBytes(content);
    expect([events, problems[0]]).toEqual([0, expect.stringMatching(fault)]);
  });

  it.each([
    [1768075200, [expect.stringContaining('not seconds')]],
    [1768075200000, []],
    ['2026-01-10 20:00', []],
    [null, []],
  ])('says whether the timestamp %s looks like seconds', async (timestamp, notes) => {
    const { importBytes } = await openRecorder();
    expect(await importBytes(JSON.stringify({ type: 'note', timestamp }))).toMatchObject({ events: 1, notes });
  });

  it('lets go of a file that it refuses before its end', async () => {
    const { recorder } = await openRecorder();
    const file = Readable.from([Buffer.alloc(3 << 20, '\0binary'), Buffer.from('more')]);
    await expect(recorder.importer.import(file, { name: 'diary' })).rejects.toMatchObject({ code: 'unknown_format' });
    expect(file.destroyed).toBe(true);
  });

  it('stops a gzip bomb that begins like a log', async () => {
    const { importBytes } = await openRecorder();
    const bomb = gzipSync(Buffer.concat([Buffer.from(LOG), Buffer.alloc(100 << 20)]));
    await expect(importBytes(bomb)).rejects.toMatchObject({ code: 'limit_exceeded' });
  });

  it('keeps the whole lines of a cut gzip, and completes them from the whole one', async () => {
    const { importBytes, all } = await openRecorder();
    const packed = gzipSync(notes(0, 5000));
    await expect(importBytes(packed.subarray(0, packed.length / 2))).rejects.toThrow(/gzip data is cut short/);
    expect((await numbers(all)).length).toBeGreaterThan(1000);
    await importBytes(packed);
    expect(await numbers(all)).toEqual(upTo(5000));
  });
});

describe('importing again', () => {
  it('stores only what is new, whatever the file is called and however it is packed', async () => {
    const first = await openRecorder();
    await first.importBytes(notes(0, 3000));
    const { importBytes, all } = await first.reopen();
    expect(await importBytes(gzipSync(notes(0, 3000)), { name: 'copy.gz' })).toMatchObject({ events: 0 });
    expect(await importBytes(notes(0, 3005), { name: 'grown' })).toMatchObject({ events: 5, source: 'test.log' });
    expect(await importBytes(notes(0, 3000))).toMatchObject({ events: 0 });
    expect(await numbers(all)).toEqual(upTo(3005));
  });

  it('goes on after a last line that had no newline, and after one that was half written', async () => {
    const { importBytes, all } = await openRecorder();
    await importBytes(notes(0, 2).trimEnd());
    expect(await importBytes(notes(0, 4).slice(0, -9))).toMatchObject({
      events: 1,
      problems: [expect.stringMatching(/^line 4/)],
    });
    expect(await importBytes(notes(0, 5))).toMatchObject({ events: 2, skipped: 0 });
    expect(await numbers(all)).toEqual(upTo(5));
  });

  it('reads another file that begins the same from its start, as a source of its own', async () => {
    const { importBytes } = await openRecorder();
    await importBytes(notes(0, 3));
    expect(await importBytes(notes(0, 1) + notes(7, 12))).toMatchObject({ events: 6, source: 'test.log#2' });
  });

  it('stores each packet once as a capture grows, whatever waited behind a hole at each import', async () => {
    const opcodes = [1, 2, 2, 3, 4, 5];
    const frames = tcpPackets(join(...opcodes.map((opcode) => bundle([ipc(opcode, zeros(28))]))), 100);
    const orders = fc.shuffledSubarray(frames, { minLength: frames.length - 1 });
    const stored = async (captures, stepMs) => {
      const { importBytes, all, recorder } = await openRecorder();
      for (const capture of captures) await importBytes(pcapFile(capture, { stepMs }));
      const packets = await all({ types: ['packet'] });
      await recorder.close();
      return packets.map(({ data }) => data.opcode).sort();
    };
    await fc.assert(
      fc.asyncProperty(orders, fc.constantFrom(1, 4000), async (order, stepMs) => {
        const growing = order.map((_, index) => order.slice(0, index + 1));
        expect(await stored(growing, stepMs)).toEqual(await stored([order], stepMs));
      }),
      { seed: 1, numRuns: 12 },
    );
  });

  it('stores a file once when two imports of it race', async () => {
    const { importBytes, all } = await openRecorder();
    const results = await Promise.allSettled([importBytes(notes(0, 4000)), importBytes(notes(0, 4000))]);
    expect(results.map(({ status }) => status)).toContain('fulfilled');
    expect(await numbers(all)).toEqual(upTo(4000));
  });
});

describe('an import that cannot fit', () => {
  const noise = (n) => createHash('shake256', { outputLength: 300 }).update(String(n)).digest('base64');

  it('names maxBytes, loses nothing, and is completed once there is room', async () => {
    const small = await openRecorder({ retention: { maxBytes: 4 << 20 } });
    const content = notes(0, 20_000, noise);
    await expect(small.importBytes(content)).rejects.toMatchObject({
      code: 'does_not_fit',
      message: expect.stringContaining('retention.maxBytes'),
    });
    const { importBytes, all } = await small.reopen({});
    await importBytes(content);
    expect(await numbers(all)).toEqual(upTo(20_000));
  });

  it('names a limit on the count', async () => {
    const { importBytes } = await openRecorder({ retention: { kinds: { data: { maxCount: 10 } } } });
    await expect(importBytes(notes(0, 50))).rejects.toThrow('retention.kinds.data.maxCount');
  });
});
