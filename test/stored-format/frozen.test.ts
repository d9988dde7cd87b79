// Each numbered folder is a data directory as that format's release wrote it. To add one: FREEZE_FORMAT=<number>.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { openRecorder, scratchFolder } from '../support/harness.js';

const HERE = import.meta.dirname;
const START = Date.UTC(2026, 0, 1);
const FOR_EVER = { maxAgeDays: 1e6 };
const SETTINGS = {
  retention: { ...FOR_EVER, kinds: { chat: FOR_EVER }, encounters: FOR_EVER, captures: FOR_EVER },
};
const LOG = '{"type":"note","timestamp":1,"data":{"from":"a file"}}\n';

async function record({ push, call, importBytes, recorder }) {
  await call('events_subscribe', { name: 'talk', types: ['chat'] });
  await importBytes(LOG);
  await push([...simulateRaid({ startAt: START, pulls: 1, pullMs: 9000, raiderCount: 3 })], { source: 'simulated' });
  await push(
    [1, 2].map((n) => ({
      type: 'packet',
      timestamp: START + n,
      data: { direction: 'receive', opcode: n, hex: `0${n}FF` },
    })),
  );
  await call('network_capture_start', { since: START, before: START + 9 });
  await recorder.upkeep.settle();
  await push([
    { type: 'gap', timestamp: START, data: { reason: 'simulated' } },
    { type: 'chat', timestamp: START, subject: null },
  ]);
  await push([{ type: 'push', timestamp: START, subject: 'key', data: { big: '9007199254740993', none: null } }]);
}

async function readBack({ all, call }) {
  const [{ id: encounterId, name, outcome, deaths }] = (await call('combat_recording_list')).encounters;
  const [{ sessionId }] = (await call('network_capture_status')).captures;
  const { streamId, gaps, historyLost } = await call('events_wait', { afterId: 0, types: ['none'], timeoutMs: 0 });
  const archived = await call('combat_recording_read', { encounterId, count: 500, maxBytes: 1 << 20 });
  const packets = await Promise.all([1, 2].map((packetId) => call('network_capture_read', { sessionId, packetId })));
  return {
    log: { streamId, gaps, historyLost, events: await all() },
    fight: { encounterId, name, outcome, deaths, eventIds: archived.events.map(({ id }) => id) },
    capture: { sessionId, packets: packets.map(({ hex }) => hex) },
    subscribed: (await call('events_wait', { subscription: 'talk' })).events.map(({ id }) => id),
  };
}

it.runIf(process.env.FREEZE_FORMAT)('freezes the present format', async () => {
  const folder = join(HERE, process.env.FREEZE_FORMAT);
  mkdirSync(folder);
  const live = await openRecorder(SETTINGS);
  await record(live);
  writeFileSync(join(folder, 'expected.json'), JSON.stringify(await readBack(live)));
  await live.recorder.close();
  copyFileSync(join(live.data, 'afterlog.db'), join(folder, 'afterlog.db'));
  expect(readdirSync(folder)).toHaveLength(2);
});

describe.each(readdirSync(HERE).filter((name) => /^\d+$/.test(name)))('a store of format %s', (format) => {
  const expected = JSON.parse(readFileSync(join(HERE, format, 'expected.json'), 'utf8'));

  async function openCopy() {
    const data = scratchFolder();
    copyFileSync(join(HERE, format, 'afterlog.db'), join(data, 'afterlog.db'));
    return openRecorder(SETTINGS, data);
  }

  it('reads back whole: raw rows, chunks, a fight, a capture and a subscription', async () => {
    const live = await openCopy();
    expect(await readBack(live)).toEqual(expected);
    expect(await live.recorder.upkeep.verify()).toMatchObject({ events: expected.log.events.length, problems: [] });
  });

  it('goes on recording where it left off', async () => {
    const { push, importBytes } = await openCopy();
    expect(await importBytes(LOG)).toMatchObject({ events: 0 });
    expect((await push([{ type: 'note' }])).lastId).toBeGreaterThan(expected.log.events.at(-1).id);
  });
});

it('opens a store of format 3 that was killed with raw rows, in the middle of a fight', async () => {
  const [folder, data] = [join(HERE, '3-killed'), scratchFolder()];
  for (const name of ['afterlog.db', 'afterlog.db-wal'])
    writeFileSync(join(data, name), gunzipSync(readFileSync(join(folder, `${name}.gz`))));
  const expected = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
  const { streamId, events, acknowledgedId, encounterId, fightEventIds } = expected;
  const { all, call, push, recorder } = await openRecorder(SETTINGS, data);
  async function expectWhole() {
    expect((await all()).slice(0, events.length)).toEqual(events);
    const fight = await call('combat_recording_read', { encounterId, count: 500, maxBytes: 1 << 20 });
    expect(fight.events.map(({ id }) => id).slice(0, fightEventIds.length)).toEqual(fightEventIds);
  }
  await expectWhole();

  const nextHit = events.find(({ id, type }) => id > acknowledgedId && type === 'damage');
  for (const cursor of [{ subscription: 'hits' }, { types: ['damage'], afterId: acknowledgedId, streamId }])
    expect(await call('events_wait', { ...cursor, count: 1 })).toMatchObject({ events: [nextHit], historyLost: false });
  const end = [{ type: 'combat_end', source: 'raid', timestamp: events.at(-1).timestamp, data: { outcome: 'kill' } }];
  expect(await push(end, { producer: { name: 'plugin', seq: 3 } })).toMatchObject({ stored: 0, duplicates: 1 });
  await push(end, { producer: { name: 'plugin', seq: 4 } });
  expect((await call('combat_recording_list')).encounters).toMatchObject([{ id: encounterId }]);
  await recorder.upkeep.settle();
  await expectWhole();
  expect((await recorder.upkeep.verify()).problems).toEqual([]);
});
