import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { eventually, openRecorder } from '../support/harness.js';

const DAY_MS = 86_400_000;

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => vi.useRealTimers());

it.each([-30, 30])('releases a held value when the clock jumps by %i days', async (days) => {
  const { push, all } = await openRecorder();
  await push([9, 8].map((to) => ({ type: 'hp_change', data: { to } })));
  vi.setSystemTime(Date.now() + days * DAY_MS);
  await eventually(async () => expect((await all()).map(({ data }) => data.to)).toEqual([9, 8]));
});

it('ends a silent fight after the clock is set back', async () => {
  const { push, all } = await openRecorder();
  const hit = { type: 'damage', data: { sourceId: '10000A01', targetId: '40000B01', amount: 5 } };
  await push([{ type: 'combat_start' }, hit, { type: 'combat_end' }]);
  vi.setSystemTime(Date.now() - 30 * DAY_MS);
  await eventually(async () => {
    vi.setSystemTime(Date.now() + 60_000);
    expect(await all({ types: ['encounter_end'] })).toHaveLength(1);
  });
});
