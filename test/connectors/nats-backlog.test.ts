import { expect, it, vi } from 'vitest';
import { Backlog } from '../../src/connectors/nats/backlog.js';

it('hands over the messages that wait behind a commit when the connector is stopped', () => {
  const stop = new AbortController();
  const record = vi.fn(() => new Promise(() => {}));
  const backlog = new Backlog({ signal: stop.signal, record }, () => {});
  for (const type of ['first', 'second', 'third']) backlog.add(10, () => [{ type }]);
  stop.abort();
  expect(record.mock.calls).toEqual([[[{ type: 'first' }]], [[{ type: 'second' }, { type: 'third' }]]]);
});
