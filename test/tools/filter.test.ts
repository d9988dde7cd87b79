import { expect, it } from 'vitest';
import { compileFilter, select } from '../../src/query/filter.js';
import { withoutHidden } from '../../src/query/hiding.js';

const chat = (data) => ({ id: 1, timestamp: 5, source: 'game', kind: 'chat', type: 'chat', data });

it('shows what a selection tests as plain data', () => {
  const filter = { types: ['hit', 'hit'], sources: ['act'], subject: 'A1', contains: 'Fire', since: 3 };
  expect(select({ ...filter, where: ['amount>=5', 'a.b == "x y"'] }, { op: 'id', ids: [7] }).parsed).toEqual({
    types: ['hit'],
    since: 3,
    before: Infinity,
    skipImported: false,
    conditions: [
      { op: 'subject', subjects: ['A1'] },
      { op: 'source', sources: ['act'] },
      { op: 'compare', path: 'amount', operator: '>=', operand: '5' },
      { op: 'compare', path: 'a.b', operator: '=', operand: 'x y' },
      { op: 'id', ids: [7] },
      { op: 'contains', text: 'Fire' },
    ],
  });
});

it('follows a change of the privacy rule, while a copy of its data keeps the rule of that moment', () => {
  let rule = { kinds: [], channels: ['tell'] };
  const selection = withoutHidden(select({ where: ['sender ~ al'] }), () => rule);
  const copy = compileFilter(structuredClone(selection.parsed));
  const events = [chat({ channel: 'tell', sender: 'Alys' }), chat({ channel: 'say', sender: 'Alys' }), chat({})];
  expect(events.map(selection.matches)).toEqual([false, true, false]);

  rule = { kinds: ['chat'], channels: [] };
  expect(events.map(selection.matches)).toEqual([false, false, false]);
  expect(events.map(copy.matches)).toEqual([false, true, false]);
  expect([selection.admits(events[0]), copy.admits(events[0])]).toEqual([false, true]);
});

it('takes a function as an extra condition', () => {
  const selection = select({}, { fields: ['n'], holds: ({ data }) => data.n % 2 === 0 });
  expect([chat({ n: 1 }), chat({ n: 2 })].map(selection.matches)).toEqual([false, true]);
  expect(selection.fields).toEqual(['n']);
});
