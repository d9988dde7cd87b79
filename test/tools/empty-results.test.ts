import { expect, it } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { connectMcp, openRecorder, startServer } from '../support/harness.js';

const EVENTS = [
  { type: 'damage', timestamp: 1000, source: 'act', subject: 'Aster', data: { amount: 9, pos: { x: 1 } } },
  { type: 'log', timestamp: 2000, data: { level: 'error', logger: 'Radar', message: 'Lost' } },
  { type: 'log', timestamp: 3000, data: { level: 'warning', message: 'Slow' } },
  { type: 'loot_roll', timestamp: 4000, data: { item: 'Sword' } },
];

const NOTES = [
  [{ where: ['type = damage'] }, 'where reads only data: use types: ["damage"].'],
  [{ where: ['level = ERROR or level = warn'] }, 'write "level in (error, warning)"'],
  [{ where: ['amount > 1 and amount < 10'] }, 'its own entry'],
  [{ where: ['item = sword'] }, 'Write "item = Sword"'],
  [{ where: ['item = Axe'] }, 'Values include "Sword"'],
  [{ where: ['x = 1'] }, 'Write "pos.x = 1"'],
  [{ types: ['damage'], where: ['amount > 1', 'amuont < 10'] }, 'None has a field "amuont". Write "amount < 10"'],
  [{ types: ['log'], where: ['amount > 1'] }, 'selected by types meets where "amount > 1"'],
  [{ types: ['CHAT '] }, 'write "chat", not "CHAT "'],
  [{ types: ['loot_%'] }, 'Similar types include "loot_roll"'],
  [{ types: ['heal'] }, 'No event meets types "heal". Types include'],
  [{ sources: ['ACT'] }, 'Write "act"'],
  [{ subject: 'aster' }, 'Write "Aster"'],
  [{ contains: 'Lost|Slow' }, 'taken literally'],
  [{ minLevel: 'fatal' }, 'Levels include "warning", "error"'],
  [{ types: ['damage'], minLevel: 'info' }, 'no level'],
  [{ types: ['log'], since: 3500 }, 'timestamp 3000'],
];

it.each([
  ['query_events', {}],
  ['events_stats', {}],
  ['events_summarize', {}],
  ['events_wait', { timeoutMs: 0 }],
  ['events_subscribe', { name: 'mine' }],
  ['get_state', { kinds: ['combat', 'log', 'data'], where: [] }],
])('%s names the part of a filter that nothing meets, and what to write', async (tool, args) => {
  const { call, push } = await openRecorder();
  await push(EVENTS.map((event, index) => ({ subject: `s${index}`, ...event })));
  for (const [filter, note] of NOTES) {
    const result = await call(tool, { ...args, ...filter });
    expect(result.note?.replace(', kinds', ''), JSON.stringify(filter)).toContain(note);
  }
});

it('explains for the tools of one type, for a fight, and for a deletion', async () => {
  const { call, push } = await openRecorder();
  await push([...EVENTS, { type: 'push', subject: 'perf' }, { type: 'chat', data: { channel: 'party' } }]);
  await push([...simulateRaid({ startAt: 1_790_000_000_000, pulls: 1, pullMs: 3000 })]);
  const noteOf = async (tool, args) => (await call(tool, args)).note;
  expect(await noteOf('get_dalamud_log', { source: 'Sonar' })).toContain('meets source "Sonar"');
  expect(await noteOf('get_chat_log', { chatType: 'prty' })).toContain('Write "Party"');
  expect(await noteOf('query_push_data', { key: 'Perf' })).toContain('meets key "Perf". Write "perf"');
  expect(await noteOf('combat_recording_read', { where: ['amont > 1'] })).toContain('Write "amount > 1"');
  expect(await noteOf('events_delete', { types: ['loot_rol'] })).toContain('write "loot_roll"');
});

it('has no note when only the cursor makes the result empty, and looks only at recent events for a wait', async () => {
  const { call, push } = await openRecorder();
  await push(EVENTS);
  const filter = { types: ['log'], contains: 'lost' };
  expect(await call('query_events', { ...filter, afterId: 2 })).not.toHaveProperty('note');
  await push(Array.from({ length: 2000 }, () => ({ type: 'log' })));
  expect((await call('events_wait', { ...filter, afterId: 2, timeoutMs: 0 })).note).toMatch(/^No recent event /);
});

it('gives an agent the same notes and summary whether or not hidden events exist', async () => {
  const server = await startServer({ permissions: { hiddenChannels: ['tell'], hiddenKinds: ['telemetry'] } });
  const { call } = await connectMcp(server.url);
  const answers = async () => {
    const filters = [
      { where: ['sender = al'] },
      { where: ['secrets = 1'] },
      { types: ['whisper'] },
      { subject: 'x' },
      {},
    ];
    return Promise.all(filters.map((filter) => call('events_summarize', filter)));
  };
  await server.push([{ type: 'chat', data: { channel: 'say', sender: 'Bo', message: 'hi' } }]);
  const before = await answers();
  const data = { channel: 'tell', sender: 'Al', message: 'psst', secret: 1 };
  await server.push([
    { type: 'chat', subject: 'X', data },
    { type: 'whispers', kind: 'telemetry', data },
  ]);
  expect(await answers()).toEqual(before);
  expect(before[0].note).toContain('"Bo"');
});
