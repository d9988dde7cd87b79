import { crc32, deflateRawSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';

const u16 = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const DEFLATED = 8;
const MARCH_1_2026 = (46 << 9) | (3 << 5) | 1;

function zipOf(files, { flags = 0, size } = {}) {
  const [entries, directory] = [[], []];
  for (const [name, content] of Object.entries(files)) {
    const packed = deflateRawSync(content);
    const sizes = u32(crc32(content), packed.length, size ?? content.length);
    const header = Buffer.concat([u16(20, flags, DEFLATED, 0, MARCH_1_2026), sizes, u16(name.length, 0)]);
    directory.push(
      u32(0x02014b50),
      u16(20),
      header,
      u16(0, 0, 0),
      u32(0, Buffer.concat(entries).length),
      Buffer.from(name),
    );
    entries.push(u32(0x04034b50), header, Buffer.from(name), packed);
  }
  const [body, list, count] = [Buffer.concat(entries), Buffer.concat(directory), Object.keys(files).length];
  return Buffer.concat([body, list, u32(0x06054b50), u16(0, 0, count, count), u32(list.length, body.length), u16(0)]);
}

const LOG = '[Info   :Mod] ready\n[Error  :Mod] failed\n';

describe('a zip file', () => {
  it('gives each of its logs a source, says what it left out, and stores nothing twice', async () => {
    const { importBytes, all } = await openRecorder();
    const zip = zipOf({
      'BepInEx/LogOutput.log': LOG,
      'logs/2025-06-07-1.log.gz': gzipSync('[12:00:00] [main/INFO]: Done\n'),
      'shot.png': '\0\0\0\0',
      'mod.cfg': 'Volume: 3\n',
      '__MACOSX/._LogOutput.log': 'metadata',
    });
    const report = await importBytes(zip, { name: 'bug.zip', timeZone: 'UTC' });
    expect(report).toMatchObject({ format: 'zip', events: 3, files: [{ format: 'bepinex' }, { format: 'minecraft' }] });
    expect(report.notes.filter((note) => note.includes('left out')).join()).toMatch(/^shot.png.*mod.cfg/);
    expect((await all()).at(-1)).toMatchObject({
      source: 'bug.zip/logs/2025-06-07-1.log.gz',
      timestamp: Date.UTC(2025, 5, 7, 12),
    });
    expect(await importBytes(zip)).toMatchObject({ events: 0 });
  });

  it('counts the events that it kept of a damaged log', async () => {
    const { importBytes, all } = await openRecorder();
    const ticks = Array.from({ length: 20_000 }, (_, n) => `{"type":"tick","data":{"n":${n}}}\n`).join('');
    const report = await importBytes(zipOf({ 'a.log': LOG, 'b.ndjson.gz': gzipSync(ticks).subarray(0, -2000) }));
    const kept = (await all({ types: ['tick'] })).length;
    expect(kept).toBeGreaterThan(0);
    expect(report).toMatchObject({
      events: 2 + kept,
      files: [{ events: 2 }, { name: 'b.ndjson.gz', events: kept }],
      problems: [expect.stringMatching(/^b.ndjson.gz: The gzip data is cut short/)],
    });
    expect(report.source).toBeUndefined();
  });

  it.each([
    ['is cut short', zipOf({ 'a.log': LOG }).subarray(0, 90), /cut short/],
    ['has a password', zipOf({ 'a.log': LOG }, { flags: 1 }), /password/],
    ['is a bomb', zipOf({ 'a.log': LOG }, { size: 2 ** 31 }), /expands past/],
    ['holds no log', zipOf({ 'a.png': '\0\0\0\0' }), /no whole log.*binary/],
  ])('is refused if it %s', async (_, zip, reason) => {
    const { importBytes, all } = await openRecorder();
    await expect(importBytes(zip)).rejects.toThrow(reason);
    expect(await all()).toEqual([]);
  });
});
