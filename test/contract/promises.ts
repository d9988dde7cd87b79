import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { spawnRecorder } from '../support/command.js';
import { eventually, folderBytes, openRecorder, postJson, readAll, scratchFolder } from '../support/harness.js';

export const numbered = (from, count, type = 'step') =>
  Array.from({ length: count }, (_, index) => ({ type, data: { n: from + index } }));
export const numbersOf = (events) => events.map(({ data }) => data.n);
export const noise = (count, bytes, extra = {}) =>
  Array.from({ length: count }, (_, n) => ({
    type: 'noise',
    data: { n, text: randomBytes(bytes).toString('base64') },
    ...extra,
  }));
export const hp = (timestamp, from, to) => ({ type: 'hp_change', subject: 'me', timestamp, data: { from, to } });

/** `afterlog serve` in a process of its own, with these settings in its file. */
export function spawnWith(settings, data = scratchFolder()) {
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify(settings));
  return spawnRecorder(data).then((recorder) => ({ ...recorder, data }));
}

export const postBatch = ({ url }, events, name, seq) =>
  postJson(`${url}/v1/events`, events, name ? { 'afterlog-producer': name, 'afterlog-seq': String(seq) } : {});

/**
 * What Afterlog promises, whichever journal it runs on. `newJournal()` gives the settings that select one. Where the
 * journal is shared, events are written through one node and read through another.
 */
export function describePromises(newJournal) {
  async function open(own = {}) {
    const settings = { ...newJournal(), ...own };
    const writer = await openRecorder(settings);
    return { writer, reader: settings.nats ? await openRecorder(settings) : writer };
  }

  describe('stored means committed', () => {
    it('keeps what was acknowledged, and the next sequence number, through kill -9', async () => {
      const settings = newJournal();
      const first = await spawnWith(settings);
      for (let seq = 0; seq < 20; seq++) await postBatch(first, numbered(seq * 10, 10), 'game', seq);
      await first.stop('SIGKILL');
      const second = await spawnWith(settings, first.data);
      expect((await postBatch(second, numbered(190, 10), 'game', 19)).body).toMatchObject({ duplicates: 10 });
      expect(numbersOf(await readAll(second.call))).toEqual(numbersOf(numbered(0, 200)));
    });

    it('gives back what went in, even in a batch of many megabytes', async () => {
      const { writer, reader } = await open();
      const odd = JSON.parse('{"type":"odd","subject":null,"data":{"__proto__":{"a":null},"text":"\\ud800 準備"}}');
      const events = [odd, ...noise(100, 110_000)];
      expect(await writer.push(events)).toMatchObject({ stored: 101, lastId: 101 });
      const json = (all) => all.map(({ subject, data }) => JSON.stringify([subject, data]));
      expect(json(await reader.all())).toEqual(json(events));
    });
  });

  describe('a retry stores nothing twice', () => {
    it('takes only the next number of a producer', async () => {
      const { writer, reader } = await open();
      const as = (seq) => ({ producer: { name: 'game', seq } });
      expect(await writer.push(numbered(0, 2), as(7))).toMatchObject({ stored: 2 });
      expect(await reader.push(numbered(0, 2), as(7))).toMatchObject({ stored: 0, duplicates: 2 });
      await expect(reader.push(numbered(4, 2), as(9))).rejects.toMatchObject({ code: 'sequence_gap', retryable: true });
      const acks = await Promise.all([writer, reader].map(({ push }) => push(numbered(2, 2), as(8))));
      expect(acks.map(({ stored }) => stored).sort()).toEqual([0, 2]);
      expect(numbersOf(await reader.all())).toEqual([0, 1, 2, 3]);
    });

    it('never compares events by content, but knows a file that it has read', async () => {
      const { writer, reader } = await open();
      const line = '{"type":"same","timestamp":1}\n';
      expect(await writer.importBytes(line.repeat(2))).toMatchObject({ events: 2 });
      expect(await reader.importBytes(line.repeat(3))).toMatchObject({ events: 1 });
      expect(await writer.all()).toHaveLength(3);
    });
  });

  describe('ids rise strictly', () => {
    it('reuses none after a deletion and a restart', async () => {
      const { writer, reader } = await open();
      await writer.push(numbered(0, 5));
      const { streamId } = await reader.call('query_events');
      await writer.call('events_delete', { types: ['step'] });
      const again = await writer.reopen();
      await again.push(numbered(5, 1));
      expect(await again.call('query_events')).toMatchObject({ streamId, events: [{ id: 6 }] });
    });
  });

  describe('a cursor never skips', () => {
    it('gives a wait loop each match once while producers push', async () => {
      const { writer, reader } = await open();
      const produce = async ({ push }, from) => {
        for (let n = from; n < from + 100; n += 5) await push([...numbered(n, 5), { type: 'other' }]);
      };
      const producing = Promise.all([produce(writer, 0), produce(reader, 100)]);
      const seen = [];
      for (let afterId = 0, turn = 0; seen.length < 200; turn++) {
        const page = await [reader, writer][turn % 2].call('events_wait', { types: ['step'], afterId, count: 7 });
        seen.push(...page.events);
        afterId = page.lastId;
      }
      await producing;
      expect(seen).toEqual(await writer.all({ types: ['step'] }));
      expect(new Set(numbersOf(seen)).size).toBe(200);
    });

    it('refuses a cursor of another log, or past the head', async () => {
      const { writer, reader } = await open();
      await writer.push(numbered(0, 1));
      await expect(reader.call('events_wait', { afterId: 2 })).rejects.toMatchObject({ code: 'invalid_cursor' });
      await expect(reader.call('query_events', { afterId: 1, streamId: 'f00' })).rejects.toMatchObject({
        code: 'stream_changed',
      });
    });

    it("keeps a subscription's position", async () => {
      const { writer, reader } = await open();
      await writer.call('events_subscribe', { name: 'steps', types: ['step'] });
      await writer.push(numbered(0, 3));
      const first = await reader.call('events_wait', { subscription: 'steps', count: 2 });
      await reader.call('events_wait', { subscription: 'steps', afterId: first.lastId });
      const again = await writer.reopen();
      expect(numbersOf((await again.call('events_wait', { subscription: 'steps' })).events)).toEqual([2]);
    });
  });

  describe('loss is never silent', () => {
    it('reports a deletion to the readers that it concerns', async () => {
      const { writer, reader } = await open();
      await writer.push([...numbered(0, 3, 'secret'), ...numbered(3, 1)]);
      expect(await writer.call('events_delete', { types: ['secret'] })).toMatchObject({ deleted: 3 });
      const read = (type) => reader.call('query_events', { afterId: 0, types: [type] });
      await eventually(async () => expect(await read('secret')).toMatchObject({ historyLost: true, count: 0 }));
      expect(await read('step')).toMatchObject({ historyLost: false, count: 1 });
    });

    it('reports gaps whatever the filter, and counts rejections', async () => {
      const { writer, reader } = await open();
      const ack = await writer.push([{ type: 'gap', data: { missed: 4 } }, { data: {} }, ...numbered(0, 1)]);
      expect(ack).toMatchObject({ stored: 2, rejected: [{ index: 1 }] });
      expect(await reader.call('query_events', { afterId: 0, types: ['step'] })).toMatchObject({
        gaps: [{ missed: 4 }],
      });
      expect((await reader.call('recorder_status')).sources).toMatchObject([{ stored: 2, rejected: 1 }]);
    });
  });

  describe('throttling keeps the last value', () => {
    const burst = [hp(1000, 100, 90), hp(1100, 90, 10), hp(1200, 10, 60)];
    const thinned = [{ data: { from: 100, to: 90 } }, { data: { from: 90, to: 60, min: 10, max: 60, coalesced: 2 } }];

    it('lets it follow after a window of silence', async () => {
      const { writer, reader } = await open();
      expect(await writer.push(burst)).toMatchObject({ stored: 1, throttled: 2 });
      await eventually(async () => expect(await reader.all()).toMatchObject(thinned));
    });

    it('holds it through kill -9', async () => {
      const settings = { ...newJournal(), throttleMs: 60_000 };
      const first = await spawnWith(settings);
      await postBatch(first, burst);
      await first.stop('SIGKILL');
      const second = await spawnWith(settings, first.data);
      await postBatch(second, [{ type: 'later', timestamp: 100_000 }]);
      expect(await readAll(second.call)).toMatchObject([...thinned, { type: 'later' }]);
    });
  });

  describe('limits are real bytes on disk', () => {
    it('stays within maxBytes under a flood, which evicts only its own kind', async () => {
      const maxBytes = 2 << 20;
      const { writer, reader } = await open({ retention: { maxBytes } });
      await writer.push([{ type: 'chat', data: { channel: 'say', message: 'hello' } }]);
      for (let round = 0; round < 100; round++) await writer.push(noise(20, 2000));
      expect(await reader.call('query_events', { afterId: 0, kinds: ['chat'] })).toMatchObject({
        count: 1,
        historyLost: false,
      });
      await reader.recorder.upkeep.settle();
      expect(await reader.call('query_events', { afterId: 0 })).toMatchObject({ historyLost: true });
      expect(folderBytes(reader.data)).toBeLessThanOrEqual(maxBytes);
    });
  });
}
