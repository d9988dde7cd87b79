import { setTimeout } from 'node:timers/promises';
import { percentile, round } from './measure.js';

const INTERVAL_MS = 5;
const WARM_UP = 1000;

/**
 * Pushes 200 events a second, and times each from just before its push until a parked reader has it.
 * `push(line)` sends one; `receive()` parks, and resolves with the numbers of those that came.
 */
export async function wakeLatency(seconds, push, receive) {
  const count = WARM_UP + (seconds * 1000) / INTERVAL_MS;
  const [sentAt, latencies, pushes] = [[], [], []];
  const reading = (async () => {
    while (latencies.length < count) for (const n of await receive()) latencies.push(performance.now() - sentAt[n]);
  })();
  const start = performance.now();
  for (let n = 0; n < count; n++) {
    await setTimeout(start + (n + 1) * INTERVAL_MS - performance.now());
    sentAt.push(performance.now());
    pushes.push(push(JSON.stringify({ type: 'probe', data: { n } })));
  }
  await Promise.all([reading, ...pushes]);
  const measured = latencies.slice(WARM_UP);
  return { p50: round(percentile(measured, 0.5)), p99: round(percentile(measured, 0.99)) };
}

/** `call` is any way of calling a tool. */
export async function waitLoop(call) {
  let { lastId } = await call('events_wait', { timeoutMs: 0 });
  return async () => {
    const page = await call('events_wait', { types: ['probe'], afterId: lastId });
    lastId = page.lastId;
    return page.events.map(({ data }) => data.n);
  };
}

export function blockingRead(reader) {
  let lastId = '0';
  return async () => {
    const [[, entries]] = await reader.xread('BLOCK', 0, 'STREAMS', 'events', lastId);
    lastId = entries.at(-1)[0];
    return entries.map(([, [, json]]) => JSON.parse(json).data.n);
  };
}
