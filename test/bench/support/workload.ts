import { simulateRaid } from '../../../src/combat/simulator/raid.js';
import { Random } from '../../../src/combat/simulator/random.js';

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

/** An open world, which compresses less well than the raid: hits with coordinates, movement, packets in hex, and free text. */
export function* worldLines(count) {
  const random = new Random(2);
  const below = (limit) => Math.floor(random.next() * limit);
  const text = () => Array.from({ length: 3 + below(9) }, () => WORDS[below(WORDS.length)]).join(' ');
  const hex = (bytes) => Buffer.from(Array.from({ length: bytes }, (_, n) => (n % 3 ? 0 : below(256)))).toString('hex');
  const place = () => ({ x: below(200_000) / 100 - 1000, y: below(5000) / 100, z: below(200_000) / 100 - 1000 });
  const actor = (first, n) => [(first + n).toString(16).toUpperCase(), `${first < 4e8 ? 'Raider' : 'Beast'} ${n}`];
  for (let made = 0, timestamp = START; made < count; made++, timestamp += below(20)) {
    const [[sourceId, sourceName], [targetId, targetName]] = [
      actor(0x10000000, below(24)),
      actor(0x40000000, below(40)),
    ];
    const [draw, action] = [below(100), below(60)];
    const hit = () => ({
      sourceId,
      sourceName,
      targetId,
      targetName,
      actionName: `Skill ${action}`,
      amount: below(35_000),
    });
    const [type, subject, data] =
      draw < 45
        ? ['damage', targetId, { ...hit(), critical: below(4) === 0, ...place() }]
        : draw < 55
          ? ['heal', sourceId, hit()]
          : draw < 75
            ? ['position', sourceId, { name: sourceName, ...place(), heading: below(628) / 100 }]
            : draw < 90
              ? ['packet', undefined, { direction: 'receive', opcode: 100 + action, hex: hex(16 + below(32)) }]
              : draw < 95
                ? ['chat', undefined, { channel: 'party', sender: sourceName, message: text() }]
                : [
                    'log',
                    undefined,
                    { level: 'information', logger: 'World', message: `${text()} in ${below(900)} ms` },
                  ];
    yield JSON.stringify({ type, timestamp, source: 'world', subject, data });
  }
}

export const withIsoTimes = (lines) =>
  lines.map((line) =>
    line.replace(/"timestamp":(\d+)/, (_, ms) => `"timestamp":"${new Date(Number(ms)).toISOString()}"`),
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
