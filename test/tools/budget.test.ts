import { expect, it } from 'vitest';
import { fit } from '../../src/tools/results/budget.js';

const pageOf = (row, headerBytes) => fit([row], 1024, (rows) => ({ header: 'h'.repeat(headerBytes), rows })).rows[0];

it('keeps the ids of a row whole, however much else of it is cut', () => {
  const ids = { id: 'c0ffee00'.repeat(4), sessionId: 'cap-0123456789' };
  expect(pageOf({ ...ids, text: 'x'.repeat(5000) }, 1000)).toEqual({
    ...ids,
    text: 'xxxxxxxx…',
    shortened: expect.stringContaining('raise maxBytes'),
  });
});

it('leaves a row as it is when cutting would not make it smaller', () => {
  const row = { name: 'hit points', value: 1559 };
  expect(pageOf(row, 1100)).toEqual(row);
});
