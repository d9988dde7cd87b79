import { readPacket } from '../../src/events/packet.js';
import { PACKET_FORMATS } from '../../src/formats/packets/packet-formats.js';

export const formatOf = (file) => PACKET_FORMATS.find((format) => format.recognises(file.subarray(0, 65536)));

async function* inPieces(file, size) {
  for (let at = 0; at < file.length; at += size) yield file.subarray(at, at + size);
}

/** Reads a whole capture file. A failure is returned as `error`, with what came before it. */
export async function decode(file, { format = formatOf(file), pieceBytes = 65536, ...options } = {}) {
  const events = [];
  const problems = [];
  const errors = [];
  const info = {};
  try {
    for await (const batch of format.decode(inPieces(file, pieceBytes), { now: 0, ...options })) {
      events.push(...batch.events);
      Object.assign(info, batch.about);
      problems.push(...(batch.problems ?? []));
    }
  } catch (thrown) {
    errors.push(thrown);
  }
  const packets = events.map(({ data, timestamp }) => ({ ...readPacket(data), timestamp }));
  return {
    events,
    packets,
    opcodes: packets.map(({ opcode }) => opcode),
    info,
    problems,
    error: errors[0],
  };
}
