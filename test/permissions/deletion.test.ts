import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { eventsOf } from '../../src/store/codec/block.js';
import { ColumnBlock } from '../../src/store/codec/column-block.js';
import { openFrame } from '../../src/store/codec/frame.js';
import { CLIENT, pcapFile, SERVER, udp, zeros } from '../packets/build.js';
import { importCapture } from '../packets/capture-fixtures.js';
import { BOSS, chatLine, damageLine, TANK, victoryLine, zoneLine } from '../support/act-lines.js';
import { eventually, openRecorder, startServer } from '../support/harness.js';
import { asAgent, asOwner } from './support.js';

const chat = (sender, message, channel = 'say') => ({ type: 'chat', data: { channel, sender, message } });
const filesHold = (data, text) => readdirSync(data).some((name) => readFileSync(join(data, name)).includes(text));

function chunksHold(data, text) {
  const db = new Sqlite(join(data, 'afterlog.db'));
  const bodies = db.prepare('SELECT body FROM bodies').pluck().all();
  db.close();
  return bodies.some((body) => JSON.stringify(eventsOf(new ColumnBlock(openFrame(body)))).includes(text));
}

it("removes one person's chat from the log, the archives and the files, and nothing else", async () => {
  const { importBytes, push, call, all, recorder, data } = await openRecorder();
  const lines = [
    zoneLine(0),
    damageLine(1, TANK, BOSS, 5),
    chatLine(2, 'Quillon', 'in a fight'),
    chatLine(3, 'Mira', 'kept'),
    victoryLine(4),
  ];
  await importBytes(`${lines.join('\n')}\n`, { keepRaw: true });
  for (let batch = 0; batch < 20; batch++) {
    await push(
      Array.from({ length: 50 }, (_, n) => chat(n % 10 ? 'Mira' : 'Quillon', `line ${batch} ${n} `.repeat(20))),
    );
    if (batch === 10) await recorder.upkeep.settle();
  }
  const others = (await all()).filter((event) => event.data.sender !== 'Quillon');

  const result = await call('events_delete', { kinds: ['chat'], where: ['sender = Quillon'] });
  expect(result).toMatchObject({ deleted: 101, deletedFromArchives: 1 });
  expect(await all()).toEqual(others);
  expect(JSON.stringify(await call('combat_recording_read'))).not.toContain('Quillon');
  expect(await call('query_events', { types: ['chat'], afterId: 0 })).toMatchObject({ historyLost: true });
  expect(await call('query_events', { types: ['damage'], afterId: 0 })).toMatchObject({ historyLost: false });
  expect((await recorder.upkeep.verify()).problems).toEqual([]);
  await recorder.close();
  expect([filesHold(data, 'Quillon'), chunksHold(data, 'Quillon'), chunksHold(data, 'kept')]).toEqual([
    false,
    false,
    true,
  ]);
});

it('also removes what is still held: a throttled value, and the run-up to a fight', async () => {
  const { push, call, all } = await openRecorder({ throttleMs: 60_000 });
  const hp = (to) => ({ type: 'hp_change', subject: 'Quillon', data: { to } });
  await push([
    hp(1),
    hp(2),
    { type: 'actor', subject: 'Quillon', data: { actorId: '10000001', name: 'Quillon', role: 'player' } },
  ]);
  expect((await call('events_delete', { contains: 'Quillon' })).deleted).toBe(3);
  await push([{ type: 'combat_start' }]);
  expect(JSON.stringify([await all(), await call('combat_recording_read')])).not.toContain('Quillon');
});

it('spares what is hidden from the agent that asks, and does not count it', async () => {
  const server = await startServer({ allowMutatingTools: true });
  await server.push([chat('Ann', 'public'), chat('Ann', 'private', 'tell')]);
  const deleting = asAgent(server)('events_delete', { where: ['sender = Ann'] });
  await eventually(async () => {
    const { approvals } = await asOwner(server)('approvals');
    await asOwner(server)('answer', { id: approvals[0].id, answer: 'once' });
  });
  expect((await deleting).deleted).toBe(1);
  expect(await server.all()).toMatchObject([{ data: { message: 'private' } }]);
});

it('finishes at the next start a deletion that a crash cut short', async () => {
  const first = await openRecorder();
  await first.push([chat('Ann', 'gone'), chat('Bob', 'kept'), chat('Ann', 'said later')]);
  await first.recorder.close();
  const db = new Sqlite(join(first.data, 'afterlog.db'));
  const erasure = { filter: { where: ['sender = Ann'] }, hiding: { kinds: [], channels: [] }, throughId: 2 };
  db.prepare("INSERT INTO state VALUES ('erasure', 'cut-short', ?, 0)").run(JSON.stringify(erasure));
  db.close();
  expect((await (await first.reopen()).all()).map(({ data }) => data.message)).toEqual(['kept', 'said later']);
});

it('refuses to delete without a filter', async () => {
  const { call } = await openRecorder();
  await expect(call('events_delete', { types: [], contains: '' })).rejects.toThrow(/needs a filter/);
});

it.skipIf(process.platform === 'win32')('keeps its files readable by their owner only', async () => {
  const { data, push } = await startServer();
  await push([chat('Ann', 'hello')]);
  const modes = readdirSync(data).map((name) => [name, statSync(join(data, name)).mode & 0o077]);
  expect(modes.length).toBeGreaterThanOrEqual(3);
  expect(modes.filter(([, mode]) => mode !== 0)).toEqual([]);
});

it("counts a capture's deleted packets, and does not take them for an earlier import", async () => {
  const { ask, call } = await importCapture(pcapFile([udp(CLIENT, SERVER, zeros(1)), udp(SERVER, CLIENT, zeros(1))]));
  await call('events_delete', { where: [`from = ${CLIENT}`] });
  const { capture } = await ask('status');
  expect([capture.packets, capture.deletedPackets, capture.notes]).toEqual([1, 1, undefined]);
});
