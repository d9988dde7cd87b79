// Made-up protocols, and their traffic as a network would cut it. It shares no code with the readers.
import { be16, be32, CLIENT, FLAGS, join, pcapFile, tcp, u8, u16, u32, zeros } from './build.js';

export const GAME = '203.0.113.7:7777';

export const varint = (value) => (value < 128 ? u8(value) : join([(value % 128) + 128], varint(value >>> 7)));
export const WRITERS = { u8, u16, u16be: be16, u32, u32be: be32, varint };
export const widthOf = (type) => WRITERS[type](0).length;

export function seeded(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return (((mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)) ^ mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const int = (min, max) => min + Math.floor(next() * (max - min + 1));
  const bytes = (length) => Buffer.from(Array.from({ length }, () => int(0, 255)));
  return { next, int, bytes, pick: (items) => items[int(0, items.length - 1)] };
}

/** A header is a magic number, the length and the opcode in either order, and the length counts one of three things. */
export function randomProtocol(random) {
  const lengthType = random.pick(Object.keys(WRITERS));
  const isBig = lengthType.endsWith('be');
  const opcodeType = random.pick(widthOf(lengthType) > 1 ? ['u8', isBig ? 'u16be' : 'u16'] : ['u8']);
  const magic = random.bytes(random.pick([0, 0, 0, 2, 4]));
  const isOpcodeFirst = random.next() < 0.3;
  const lengthOffset = magic.length + (isOpcodeFirst ? widthOf(opcodeType) : 0);
  const lengthEnd = lengthOffset + widthOf(lengthType);
  const adjusts = [0, isOpcodeFirst ? 0 : widthOf(opcodeType), lengthType === 'varint' ? 0 : -lengthEnd];
  const lengthAdjust = random.pick(adjusts);
  const framing = {
    lengthOffset,
    lengthType,
    lengthAdjust,
    opcodeOffset: isOpcodeFirst ? magic.length : lengthEnd,
    opcodeType,
  };
  function write(opcode, body) {
    const code = WRITERS[opcodeType](opcode);
    const rest = isOpcodeFirst ? body : join(code, body);
    return join(magic, isOpcodeFirst ? code : '', WRITERS[lengthType](rest.length - lengthAdjust), rest);
  }
  return { framing, write, maxBody: lengthType === 'u8' ? 200 : 700 };
}

/** A few kinds, some far more common than others. `bodies` are `random`, or `game`: zeros, small numbers and floats. */
export function randomMessages(random, { write, maxBody, framing }, count, bodies = 'game') {
  const opcodes = new Set(Array.from({ length: 7 }, () => random.int(1, widthOf(framing.opcodeType) > 1 ? 900 : 120)));
  const kinds = [...opcodes].map((opcode, index) => ({
    opcode,
    size: index % 3 === 2 ? undefined : random.int(1, 15) * 4,
  }));
  const word = (tick) => {
    const float = zeros(4);
    float.writeFloatLE(random.next() * 100);
    return [u32(100 + random.int(0, 3)), float, zeros(4), u32(tick), u32(random.int(0, 40))];
  };
  return Array.from({ length: count }, (_, tick) => {
    const { opcode, size = random.int(0, maxBody) } = kinds[Math.floor(random.next() ** 2 * kinds.length)];
    const words = Array.from({ length: Math.ceil(size / 4) }, (_, index) => word(tick)[(opcode + index) % 5]);
    return { opcode, bytes: write(opcode, bodies === 'game' ? join(...words).subarray(0, size) : random.bytes(size)) };
  });
}

/** Segments as `{offset, bytes}`. `anywhere` ignores where messages end; `mostlyWhole` cuts one in ten. */
export function segments(random, messages, cutting) {
  const stream = Buffer.concat(messages);
  const ends = [];
  if (cutting === 'anywhere')
    for (let at = random.int(1, 300); at < stream.length; at += random.int(1, 300)) ends.push(at);
  let at = 0;
  for (const { length } of cutting === 'anywhere' ? [] : messages) {
    if (length > 1 && random.next() < 0.1) ends.push(at + random.int(1, length - 1));
    at += length;
    if (random.next() < 0.6 && at < stream.length) ends.push(at);
  }
  return [0, ...ends].map((offset, index) => ({ offset, bytes: stream.subarray(offset, ends[index]) }));
}

/** Swaps some neighbours, and sends some bytes again, cut differently. */
export function disturbed(random, ordered) {
  const stream = Buffer.concat(ordered.map(({ bytes }) => bytes));
  const sent = ordered.flatMap((segment, index) => {
    const offset = Math.max(0, segment.offset - random.int(0, 20));
    const again = { offset, bytes: stream.subarray(offset, segment.offset + random.int(1, 400)) };
    return (random.next() < 0.15 ? [segment, again] : [segment]).map((each) => ({
      each,
      turn: index + random.next() * 4,
    }));
  });
  return sent.sort((a, b) => a.turn - b.turn).map(({ each }) => each);
}

/** The server's side of a connection. Its sequence numbers wrap. */
export function framesOf(sent, { handshake = true, from = GAME, to = CLIENT } = {}) {
  const first = 2 ** 32 - 500;
  const opening = handshake
    ? [tcp(to, from, 7, zeros(0), FLAGS.syn), tcp(from, to, first - 1, zeros(0), FLAGS.synAck)]
    : [];
  return [...opening, ...sent.map(({ offset, bytes }) => tcp(from, to, first + offset, bytes))];
}

export const captureOf = (sent, options) => pcapFile(framesOf(sent, options));

/** Imports a capture into an open recorder, and gives `ask`, which calls a `network_capture_` tool on it. */
export async function imported({ importBytes, call }, file) {
  const [sessionId] = (await importBytes(file, { again: true })).captures;
  const ask = (tool, args = {}) => call(`network_capture_${tool}`, { sessionId, ...args });
  async function hexes(framing) {
    const { rows } = await call('query_sql', {
      sessionId,
      framing,
      sql: 'SELECT hex FROM packets ORDER BY packetId',
      maxBytes: 1 << 20,
    });
    return rows.flat();
  }
  return { sessionId, ask, hexes };
}

export const hexOf = (bytes) => bytes.toString('hex').toUpperCase();
