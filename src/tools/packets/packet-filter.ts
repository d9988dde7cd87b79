import { z } from 'zod';
import { AfterlogError } from '../../common/errors.js';
import type { CapturedPacket } from '../../events/packet.js';
import { DIRECTIONS, portOf } from '../../events/packet.js';
import { bytePattern } from '../../packets/byte-pattern.js';
import { freeText, instant, natural, positive } from '../parameters.js';
import type { Labeler } from './labels.js';

const MAX_OPCODES = 64;

export const sessionId = z.string('required; network_capture_status lists the captures');
export const framing = z.string().trim().optional();
export const region = z.string().trim().optional();
export const direction = z.enum([...DIRECTIONS, 'both']).default('both');
export const opcodeList = z
  .array(natural())
  .refine((list) => list.length <= MAX_OPCODES, `at most ${MAX_OPCODES}`)
  .optional();

/** The filter that list, decode and compare share. To save tokens, only network_capture_list describes its arguments. */
export const packetFilter = {
  framing,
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
type Test = (packet: CapturedPacket) => boolean;

/** Matches part of a name, unless the text is a whole name: ActorControl does not match ActorControlSelf. */
function nameTest(text: string, { names, mapping }: Labeler): Test {
  if (!names) {
    const message = `opcodeName needs an opcode table with the region ${mapping.region}, or a framing. See network_opcode_lookup, or filter by opcodes.`;
    throw new AfterlogError('invalid_argument', message);
  }
  const wanted = text.toLowerCase();
  const whole = names.hasName(wanted);
  const matches = (name: string) => (whole ? name.toLowerCase() === wanted : name.toLowerCase().includes(wanted));
  return ({ opcode, channel, direction }) =>
    opcode !== undefined && names.names({ opcode, channel, direction }).some(matches);
}

export const NEEDS_FRAMING = 'Opcodes come from a framing with an opcodeType: see network_capture_discover.';

/** For each argument that tests a fact which packets may lack: that fact. */
const FACTS = {
  direction: ['direction', ''],
  port: ['from', ''],
  opcodes: ['opcode', NEEDS_FRAMING],
  opcodeName: ['opcode', NEEDS_FRAMING],
} as const;

export class PacketMatcher {
  readonly #tests: Test[];
  readonly #needs: { argument: keyof typeof FACTS; lacking: number }[];
  #tested = 0;
  #matched = 0;

  constructor(filter: PacketFilter, labeler: Labeler) {
    const { direction, opcodes, opcodeName, port, pattern, minLength = 0, maxLength = Infinity } = filter;
    const { since = 0, before = Infinity } = filter;
    const tests: Test[] = [
      ({ timestamp, length }) =>
        timestamp >= since && timestamp <= before && length >= minLength && length <= maxLength,
    ];
    if (direction !== 'both') tests.push((packet) => packet.direction === direction);
    if (opcodes) tests.push(({ opcode }) => opcode !== undefined && opcodes.includes(opcode));
    if (port) tests.push(({ from = '', to = '' }) => portOf(from) === port || portOf(to) === port);
    if (opcodeName) tests.push(nameTest(opcodeName, labeler));
    const find = pattern && bytePattern(pattern);
    if (find) tests.push(({ bytes }) => find(bytes) >= 0);
    this.#tests = tests;
    this.#needs = (['direction', 'port', 'opcodes', 'opcodeName'] as const)
      .filter((argument) => filter[argument] && filter[argument] !== 'both')
      .map((argument) => ({ argument, lacking: 0 }));
  }

  matches(packet: CapturedPacket): boolean {
    this.#tested++;
    for (const need of this.#needs) if (packet[FACTS[need.argument][0]] === undefined) need.lacking++;
    if (!this.#tests.every((test) => test(packet))) return false;
    this.#matched++;
    return true;
  }

  /** Names an argument that could not be tested on some packets, if that may be why few or none matched. */
  get note(): string | undefined {
    const need = this.#needs.find(({ lacking }) => lacking > (this.#matched > 0 ? this.#tested / 2 : 0));
    if (!need) return undefined;
    const [fact, remedy] = FACTS[need.argument];
    const lack = `${need.lacking} of the ${this.#tested} packets read have no ${fact === 'from' ? 'address' : fact}`;
    return `${lack}, so ${need.argument} cannot match them. ${remedy}`.trim();
  }
}
