import { expect, test } from 'vitest';
import { Backoff } from '../../src/connectors/runtime/backoff.js';

function pausesAfter(backoff, count, lastedMs) {
  return Array.from({ length: count }, () => {
    backoff.connectionEnded(lastedMs);
    return backoff.nextMs();
  });
}

test('a source that keeps accepting and dropping is slowed down, until a connection lasts', () => {
  const backoff = new Backoff();
  expect(Math.max(...pausesAfter(backoff, 30, 10))).toBeLessThanOrEqual(100);
  const slowed = pausesAfter(backoff, 20, 10).slice(10);
  expect(Math.min(...slowed)).toBeGreaterThanOrEqual(2500);
  expect(Math.max(...slowed)).toBeLessThanOrEqual(5000);
  expect(pausesAfter(backoff, 1, 60_000)[0]).toBeLessThanOrEqual(100);
});
