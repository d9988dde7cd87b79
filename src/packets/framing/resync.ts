// Finds a message's start in bytes that begin at an unknown place: after a hole, or in a stream joined midway.
import { KiB } from '../../common/limits.js';
import { type Framing, IMPOSSIBLE, INCOMPLETE, opcodeOf, readNumber, sizeAt, WIDTHS } from './framing.js';

const USUAL_BYTES = 2 * KiB;
const MAX_KNOWN_OPCODES = 1024;
/** So many messages show what is usual in a protocol. */
const ENOUGH_MESSAGES = 4;
/** How many usual messages in a row prove a start. */
const PROOF = { withOpcodes: 4, without: 8 };
/** How many more strange messages than usual ones a proof may have. */
const MAX_STRANGE = 3;
/** So much of a stream is held to learn its opcodes from, and so many messages must be found in it. */
const LESSON = { bytes: 16 * KiB, frames: 512, messages: 5 };

/** What the messages so far were like. */
export class Experience {
  #messages = 0;
  #largest = 0;
  #opcodes = new Set<number | undefined>();

  get knowsOpcodes(): boolean {
    return this.#messages >= ENOUGH_MESSAGES && !(this.#opcodes.size === 1 && this.#opcodes.has(undefined));
  }

  add(size: number, opcode: number | undefined): void {
    this.#messages++;
    if (size > this.#largest) this.#largest = size;
    if (this.#opcodes.size < MAX_KNOWN_OPCODES) this.#opcodes.add(opcode);
  }

  isUsualSize(size: number): boolean {
    return size <= Math.max(USUAL_BYTES, 2 * this.#largest);
  }

  isUsualOpcode(opcode: number | undefined): boolean {
    return !this.knowsOpcodes || this.#opcodes.has(opcode);
  }

  copy(): Experience {
    const copy = new Experience();
    [copy.#messages, copy.#largest, copy.#opcodes] = [this.#messages, this.#largest, new Set(this.#opcodes)];
    return copy;
  }
}

export interface Search {
  bytes: Buffer;
  /** The places in `bytes` where one frame ends and the next begins. Senders tend to start messages there. */
  frameEdges: Set<number>;
  /** The first byte is the first that was captured of its stream, which is more often a start than not. */
  isStreamStart: boolean;
  /** No more bytes will follow these. */
  isFinal: boolean;
}

/** `start` is a proved start. Without one, `keepFrom` is the first place that may yet be proved. */
type Finding =
  { start: number; keepFrom?: never; searchedTo?: never } | { start?: never; keepFrom: number; searchedTo: number };

/**
 * `plausible`: the sizes are usual, which proves little without known opcodes. `doubtful`: the next message is of an
 * unusual size and has not all come, which neither fails nor holds up the search.
 */
type Verdict = 'proved' | 'plausible' | 'refuted' | 'undecided' | 'doubtful';

/** Follows the lengths from one place. */
function judge(start: number, search: Search, framing: Framing, experience: Experience): Verdict {
  const { bytes, frameEdges, isFinal } = search;
  const { knowsOpcodes } = experience;
  const [isFirst, isAtEdge] = [search.isStreamStart && start === 0, frameEdges.has(start)];
  const passed = knowsOpcodes ? 'proved' : 'plausible';
  let [at, usual, strange, landings] = [start, 0, 0, 0];
  while (usual < (knowsOpcodes ? PROOF.withOpcodes : PROOF.without)) {
    const size = sizeAt(bytes, at, framing);
    if (size === IMPOSSIBLE) return 'refuted';
    if (size === INCOMPLETE || at + size > bytes.length) {
      if (!experience.isUsualSize(size)) return isFirst ? 'doubtful' : 'refuted';
      if (!isFinal) return 'undecided';
      if (isFirst) return passed;
      return usual > 0 && (knowsOpcodes || (isAtEdge && at === bytes.length)) ? 'proved' : 'refuted';
    }
    const opcode = opcodeOf(bytes.subarray(at, at + size), framing);
    const isUsual = experience.isUsualSize(size) && experience.isUsualOpcode(opcode);
    // A wrong start may jump to a right one by chance, so a proof must not begin with a strange message.
    if (!isUsual && at === start && !isFirst && !(isAtEdge && frameEdges.has(at + size))) return 'refuted';
    if (isUsual) usual++;
    else if (!isAtEdge || ++strange > usual + MAX_STRANGE) return 'refuted';
    at += size;
    const isOneEnough = (isFirst && (usual + strange === 1 || !isNarrow(framing))) || (isUsual && knowsOpcodes);
    if (isAtEdge && frameEdges.has(at) && ++landings >= (isOneEnough ? 1 : 2)) return 'proved';
  }
  return passed;
}

/** Any byte is a possible length of this type. */
const isNarrow = ({ lengthType = 'u8' }: Framing) => WIDTHS[lengthType] === 1;

/** Tries every byte from `from` on. Only known opcodes can tell a start from the other bytes inside a frame. */
function findByOpcodes(search: Search, from: number, framing: Framing, experience: Experience): Finding {
  const { bytes, frameEdges, isStreamStart, isFinal } = search;
  const first = isStreamStart ? judge(0, search, framing, experience) : 'refuted';
  if (first === 'proved') return { start: 0 };
  if (first === 'undecided') return { keepFrom: 0, searchedTo: 0 };

  const { lengthType = 'u8', opcodeType = 'u8' } = framing;
  const isShortHeader = WIDTHS[lengthType] + WIDTHS[opcodeType] < 4;
  let at = Math.max(from, Number(isStreamStart));
  for (; at < bytes.length; at++) {
    const verdict = judge(at, search, framing, experience);
    if (verdict === 'undecided') break;
    if (verdict !== 'proved') continue;
    // Two or three bytes look like a header too often, so the first such message is not trusted.
    return { start: isShortHeader && !frameEdges.has(at) ? at + sizeAt(bytes, at, framing) : at };
  }
  if (first === 'doubtful') return isFinal ? { start: 0 } : { keepFrom: 0, searchedTo: at };
  return { keepFrom: at, searchedTo: at };
}

/**
 * Followed from any byte, lengths either become impossible or sooner or later land on a real start, and then stay on
 * real ones. So the path that most others join is the real one, at least in its later part, which this returns.
 */
function mostJoinedPath(bytes: Buffer, framing: Framing): number[] {
  const joined = new Uint32Array(bytes.length + 1).fill(1);
  const cameFrom = new Int32Array(bytes.length + 1).fill(-1);
  const weight = (at = -1) => joined[at] ?? 0;
  let best = 0;
  for (let at = 0; at < bytes.length; at++) {
    const size = sizeAt(bytes, at, framing);
    if (size <= 0 || size > USUAL_BYTES || at + size > bytes.length) continue;
    if (weight(at) > weight(cameFrom[at + size])) cameFrom[at + size] = at;
    joined[at + size] = weight(at + size) + weight(at);
    if (weight(at) > weight(best)) best = at;
  }
  const path: number[] = [];
  for (let at = best; at >= 0; at = cameFrom[at] ?? -1) path.push(at);
  return path.slice(0, path.length / 2).reverse();
}

function leadsTo(target: number, bytes: Buffer, framing: Framing): boolean {
  let at = 0;
  for (let size = 1; at < target && size > 0; at += size) size = sizeAt(bytes, at, framing);
  return at === target;
}

const hasLength = (bytes: Buffer, at: number, { lengthOffset = 0, lengthType = 'u8' }: Framing) =>
  Boolean(readNumber(bytes, at + lengthOffset, lengthType));

/** Learns the opcodes from the bytes themselves, and then looks for the first start. */
function findByLearning(search: Search, isFirstPlausible: boolean, framing: Framing): number | undefined {
  const { bytes } = search;
  const path = mostJoinedPath(bytes, framing);
  // Any field cuts a run of zeros into equal pieces.
  const [start] = path.length >= LESSON.messages && path.some((at) => hasLength(bytes, at, framing)) ? path : [];
  if (start === undefined) return undefined;
  // The first messages of a connection are often of kinds that never come again.
  if (isFirstPlausible && !isNarrow(framing) && hasLength(bytes, 0, framing) && leadsTo(start, bytes, framing))
    return 0;
  const learnt = new Experience();
  for (const at of path) {
    const size = sizeAt(bytes, at, framing);
    learnt.add(size, opcodeOf(bytes.subarray(at, at + size), framing));
  }
  return (learnt.knowsOpcodes ? findByOpcodes(search, 0, framing, learnt).start : undefined) ?? start;
}

/** Before any opcode is known: by messages that end where frames do, or else by learning. */
function findUnaided(search: Search, framing: Framing, experience: Experience): Finding {
  const { bytes, frameEdges, isStreamStart, isFinal } = search;
  const edge = [...frameEdges].find((at) => at >= 0 && judge(at, search, framing, experience) === 'proved');
  if (edge === 0 || (edge && isStreamStart && leadsTo(edge, bytes, framing))) return { start: 0 };
  const first = isStreamStart ? judge(0, search, framing, experience) : 'refuted';
  const hasEnough = first !== 'doubtful' && (bytes.length >= LESSON.bytes || frameEdges.size >= LESSON.frames);
  if (!edge && !isFinal && !hasEnough) return { keepFrom: 0, searchedTo: 0 };
  if (!edge && first === 'plausible' && !framing.opcodeType) return { start: 0 };

  // What is learnt from a few messages is less sure than an edge.
  const learnt = edge && edge < USUAL_BYTES / 2 ? undefined : findByLearning(search, first === 'plausible', framing);
  const start = Math.min(edge ?? Infinity, learnt ?? Infinity);
  if (start < Infinity) return { start };
  const keepFrom = isFinal ? bytes.length : bytes.length >> 1;
  return first === 'refuted' ? { keepFrom, searchedTo: keepFrom } : { start: 0 };
}

/** `from` skips places that an earlier search refuted. */
export const findStart = (search: Search, from: number, framing: Framing, experience: Experience): Finding =>
  experience.knowsOpcodes ? findByOpcodes(search, from, framing, experience) : findUnaided(search, framing, experience);
