import { simulateRaid } from '../../../src/combat/simulator/raid.js';

export const START = Date.UTC(2026, 0, 1);
export const BATCH_EVENTS = 1000;

/** A seeded raid night of eight-minute kills and shorter wipes, that goes on for as long as is needed. Every peer gets these same lines of JSON. */
export function* raidLines(count) {
  let made = 0;
  for (const event of simulateRaid({ seed: 1, startAt: START, pulls: Number.POSITIVE_INFINITY, pullMs: 480_000 })) {
    if (made++ === count) return;
    yield JSON.stringify(event);
  }
}

export function* inBatches(lines, size = BATCH_EVENTS) {
  let batch = [];
  for (const line of lines) {
    if (batch.push(line) < size) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

const WORDS =
  'pull now stack on me spread out heal the tank adds north south ready wipe it again good job soak left right'.split(
    ' ',
  );

/** The raid hardly talks. This puts a line of seeded chat in the place of every `nth` event. */
export function withChat(lines, nth) {
  let seed = 1;
  function word() {
    seed = (seed * 48_271) % 2_147_483_647;
    return WORDS[seed % WORDS.length];
  }
  return lines.map((line, n) => {
    if (n % nth !== nth - 1) return line;
    const message = Array.from({ length: 3 + (seed % 9) }, word).join(' ');
    const data = { channel: 'party', sender: `Raider ${seed % 8}`, message };
    return JSON.stringify({ type: 'chat', timestamp: JSON.parse(line).timestamp, data });
  });
}

/** The same events, changed in a way that hurts. */
export const HARD_SHAPES = {
  '5,000 types': (event, n) => ({ ...event, type: `type_${(n * 7919) % 5000}` }),
  'no common keys': (event, n) => ({
    ...event,
    data: Object.fromEntries(
      Object.entries(event.data ?? {}).map(([key, value]) => [`${key}${n.toString(36)}`, value]),
    ),
  }),
  'timestamps out of order': (event, n) => ({ ...event, timestamp: START + ((n * 2654435761) % 86_400_000) }),
};
