import { expect, it } from 'vitest';
import { connectMcp, openRecorder, startServer } from '../support/harness.js';

const LEVELS = ['information', 'ERROR', 'warn', 'FTL', 'WRN', 'E'];

async function recorded() {
  const opened = await openRecorder();
  await opened.push(
    LEVELS.map((level) => ({ type: 'log', data: { level, message: 'm'.repeat(200), item: 'Elixir' } })),
  );
  await opened.push([{ type: 'ding', data: { level: 30 } }]);
  return opened;
}

const TOO_WIDE = [
  ['item != Elixir and item != Potion', 'There is no "and"'],
  ['item != "Elixir" and item != "Potion"', 'There is no "and"'],
  ['item not in (Axe) and item not in (Elixir)', 'There is no "and"'],
  ['message !~ m and level = info', 'There is no "and"'],
  ['item != Elixir or item != Potion', 'There is no "or"'],
  ['level >= error', 'minLevel'],
  ['level != info', 'write "level != information"'],
  ['level not in (info, debug)', 'write "level not in (information, debug)"'],
];

it.each([
  ['query_events', {}],
  ['get_dalamud_log', {}],
  ['events_stats', {}],
  ['events_summarize', {}],
  ['events_wait', { afterId: 0, timeoutMs: 0 }],
])('%s notes a comparison that matches, but not what it seems to', async (tool, args) => {
  const { call } = await recorded();
  for (const [comparison, note] of [...TOO_WIDE, ['level = ERROR', 'write "level in (ERROR, E)"']]) {
    const result = await call(tool, { ...args, where: [comparison], maxBytes: 1024 });
    expect(result.note, comparison).toContain(note);
    expect(JSON.stringify(result).length).toBeLessThanOrEqual(1024);
  }
});

it('notes it in a step of events_expect', async () => {
  const { call } = await recorded();
  const { note } = await call('events_expect', { steps: [{ where: ['level >= error'] }], afterId: 0, timeoutMs: 0 });
  expect(note).toContain('minLevel');
});

it('deletes nothing by such a comparison', async () => {
  const { call } = await recorded();
  for (const [comparison, note] of TOO_WIDE) {
    await expect(call('events_delete', { where: [comparison] })).rejects.toThrow(note);
  }
  expect(await call('events_delete', { types: ['log'], where: ['level != information'] })).toMatchObject({
    deleted: 5,
  });
});

it.each(['item != Salt and Pepper', 'item != "a and b = c"', 'level != information', 'level >= 20', 'level != 31'])(
  'has no note on %s',
  async (comparison) => {
    const { call } = await recorded();
    const { matched, note } = await call('events_stats', { where: [comparison] });
    expect([matched > 0, note]).toEqual([true, undefined]);
  },
);

it('advises every stored spelling of the levels that were asked for', async () => {
  const { call } = await recorded();
  const { note } = await call('query_events', { where: ['level = ERROR or level = warn'] });
  const advised = /write "(.*)"/.exec(note)[1];
  const { events } = await call('query_events', { where: [advised] });
  expect(events.map(({ data }) => data.level).sort()).toEqual(['E', 'ERROR', 'WRN', 'warn']);
});

it('does not tell an agent how hidden events spell a level', async () => {
  const server = await startServer({ permissions: { hiddenKinds: ['telemetry'] } });
  await server.post('/v1/events', [
    { type: 'log', data: { level: 'error' } },
    { type: 'span', kind: 'telemetry', data: { level: 'INFO' } },
  ]);
  const { call } = await connectMcp(server.url);
  expect(await call('events_stats', { where: ['level != info'] })).not.toHaveProperty('note');
});

it('notes a groupBy that no match has', async () => {
  const { call } = await recorded();
  expect((await call('events_stats', { groupBy: ['type', 'itme'] })).note).toContain('groupBy "itme"');
  expect(await call('events_stats', { groupBy: ['item'] })).not.toHaveProperty('note');
});

it('says when only some matches have the field, since the sum is then of those alone', async () => {
  const { call, push } = await openRecorder();
  await push([{ gil: 50 }, {}, {}].map((data) => ({ type: 'sale', data })));
  const { groups, note } = await call('events_stats', { field: 'gil' });
  expect(groups).toMatchObject([{ count: 3, sum: 50, avg: 50 }]);
  expect(note).toContain('Only 1 of the 3 matches');
  expect(await call('events_stats', { field: 'gil', where: ['gil exists'] })).not.toHaveProperty('note');
});
