import { expect, test } from 'vitest';
import { CounterDeltas } from '../../src/formats/otlp/otlp.js';

test("a counter's series is the same whatever the order of its attributes", () => {
  const sum = { name: 'gold', metricType: 'sum', temporality: 'cumulative', startedAt: 1 };
  const points = [
    { type: 'metric', timestamp: 2, data: { ...sum, value: 10, attributes: { zone: 'mill', mode: 'hard' } } },
    { type: 'metric', timestamp: 3, data: { ...sum, value: 14, attributes: { mode: 'hard', zone: 'mill' } } },
  ];
  new CounterDeltas(0, Date.now).annotate(points);
  expect(points).toMatchObject([{ data: { delta: 10 } }, { data: { delta: 4 } }]);
});
