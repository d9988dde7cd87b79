import { z } from 'zod';
import { AfterlogError } from '../../common/errors.js';
import { DIRECTIONS, portOf } from '../../events/packet.js';
import { bytePattern } from '../../packets/byte-pattern.js';
import type { CapturedPacket } from '../../recorder/captures/captures.js';
import { freeText, instant, natural, positive } from '../parameters.js';
import type { Labeler } from './labels.js';

const MAX_OPCODES = 64;

export const sessionId = z.string('required; network_capture_status lists the captures');
export const region = z.string().trim().optional();
export const direction = z.enum([...DIRECTIONS, 'both']).default('both');
export const opcodeList = z
  .array(natural())
  .refine((list) => list.length <= MAX_OPCODES, `at most ${MAX_OPCODES}`)
  .optional();

/** The filter that list, decode and compare share. To save tokens, only network_capture_list describes its arguments. */
export const packetFilter = {
  direction,
  opcodes: opcodeList,
  opcodeName: freeText().optional(),
  port: positive().optional(),
  minLength: positive().optional(),
  maxLength: positive().optional(),
  pattern: freeText().optional(),
  since: instant().optional(),
  before: instant().optional(),
  region,
};

export type PacketFilter = z.output<z.ZodObject<typeof packetFilter>>;
type PacketMatcher = (packet: CapturedPacket) => boolean;

/** Matches part of a name, unless the text is a whole name: ActorControl does not match ActorControlSelf. */
function nameMatcher(text: string, { region, mapping }: Labeler): PacketMatcher {
  if (!region) {
    const message = `opcodeName needs an opcode table with the region ${mapping.region}. See network_opcode_lookup, or filter by opcodes.`;
    throw new AfterlogError('invalid_argument', message);
  }
  const wanted = text.toLowerCase();
  const whole = region.hasName(wanted);
  const matches = (name: string) => (whole ? name.toLowerCase() === wanted : name.toLowerCase().includes(wanted));
  return ({ opcode, channel, direction }) =>
    opcode !== undefined && region.names({ opcode, channel, direction }).some(matches);
}

export function packetMatcher(filter: PacketFilter, labeler: Labeler): PacketMatcher {
  const { direction, opcodes, opcodeName, port, pattern, minLength = 0, maxLength = Number.POSITIVE_INFINITY } = filter;
  const { since = 0, before = Number.POSITIVE_INFINITY } = filter;
  const matchers: PacketMatcher[] = [
    ({ timestamp, length }) => timestamp >= since && timestamp <= before && length >= minLength && length <= maxLength,
  ];
  if (direction !== 'both') matchers.push((packet) => packet.direction === direction);
  if (opcodes) matchers.push(({ opcode }) => opcode !== undefined && opcodes.includes(opcode));
  if (port) matchers.push(({ from = '', to = '' }) => portOf(from) === port || portOf(to) === port);
  if (opcodeName) matchers.push(nameMatcher(opcodeName, labeler));
  const find = pattern && bytePattern(pattern);
  if (find) matchers.push(({ bytes }) => find(bytes) >= 0);
  return (packet) => matchers.every((matches) => matches(packet));
}
