// Tries every place and type for a length field, and keeps those that explain the bytes far better than chance.
import { setImmediate } from 'node:timers/promises';
import { sumOf } from '../../common/collections.js';
import { KiB } from '../../common/limits.js';
import {
  type Framing,
  IMPOSSIBLE,
  INCOMPLETE,
  NUMBER_TYPES,
  type NumberType,
  readNumber,
  sizeAt,
  WIDTHS,
} from '../framing/framing.js';
import { byteShares, bytesOf, headerBits, type Run } from './sample.js';

const MAX_LENGTH_OFFSET = 32;
/** A header and a checksum that the length leaves out. Larger amounts are tried where frames suggest them. */
const MAX_ADJUST = 12;
const MAX_MESSAGES = 1200;
const FRAMES_TRIED_AS_START = 64;
const PROBE_MESSAGES = 8;
const USUAL_BYTES = 2 * KiB;
const HEADER_BYTES = 8;
/** Some 8,000 candidates are tried, which is 13 bits, so chance passes this once in 100,000 captures. */
const MIN_BITS = 30;
/** Where frames give no help. Bodies that repeat save a few bits under any framing. */
const MIN_BITS_PER_HEADER = 4;

type LengthField = Required<Pick<Framing, 'lengthOffset' | 'lengthType' | 'lengthAdjust'>>;

export interface Fit {
  field: LengthField;
  messages: Buffer[];
  /** The share of frames that end where a message does. */
  aligned: number;
  /** Whether that share is evidence by itself. */
  isAligned: boolean;
  score: number;
}

/** `isCutShort`: it ends in a large message that the run does not complete. */
type Walk = { run: Run; starts: number[]; end: number; frames: number; landings: number; isCutShort: boolean };

/** A capture may begin in mid-message, so the walk starts at the first frame from which lengths make sense. */
function firstStart({ bytes, frameEnds }: Run, ends: Set<number>, field: LengthField): number {
  const makesSense = (start: number) => {
    for (let [at, count] = [start, 0]; count < PROBE_MESSAGES; count++) {
      const size = sizeAt(bytes, at, field);
      if (size <= 0) return false;
      at += size;
      if (ends.has(at) && (start === 0 || size <= USUAL_BYTES)) return true;
      if (size > USUAL_BYTES) return false;
    }
    return true;
  };
  return makesSense(0) ? 0 : (frameEnds.slice(0, FRAMES_TRIED_AS_START).find(makesSense) ?? 0);
}

/** Undefined if it meets an impossible length, or is soon cut short. */
function walk(run: Run, ends: Set<number>, field: LengthField, limit: number, first: number): Walk | undefined {
  const starts: number[] = [];
  let [at, landings, largest, isCutShort] = [first, 0, USUAL_BYTES, false];
  while (starts.length < limit && at < run.bytes.length) {
    const size = sizeAt(run.bytes, at, field);
    if (size === IMPOSSIBLE) return undefined;
    if (size === INCOMPLETE || at + size > run.bytes.length) {
      isCutShort = size > USUAL_BYTES;
      if (size > 2 * largest && starts.length < PROBE_MESSAGES) return undefined;
      break;
    }
    starts.push(at);
    at += size;
    largest = Math.max(largest, size);
    if (ends.has(at)) landings++;
  }
  const reach = starts.length < limit ? run.bytes.length : at;
  return {
    run,
    starts,
    end: at,
    landings,
    isCutShort,
    frames: run.frameEnds.filter((end) => end > first && end <= reach).length,
  };
}

/** Frames that the walk ran through, though each is one whole message by the same field: the walk had gone astray. */
function contradictions({ run: { bytes, frameEnds }, starts, end }: Walk, field: LengthField) {
  const visited = new Set(starts);
  const passed = frameEnds.flatMap((start, index) => {
    const size = (frameEnds[index + 1] ?? 0) - start;
    return size > 0 && start > (starts[0] ?? end) && start < end && !visited.has(start) ? { start, size } : [];
  });
  return {
    passed: passed.length,
    whole: passed.filter(({ start, size }) => sizeAt(bytes, start, field) === size).length,
  };
}

/** The evidence in `hits` of `tries`, each of which chance would hit with probability `chance`. */
function surpriseBits(hits: number, tries: number, chance: number): number {
  const share = hits / tries;
  if (!(share > chance)) return 0;
  const missBits = hits < tries ? (tries - hits) * Math.log2((1 - share) / (1 - chance)) : 0;
  return hits * Math.log2(share / chance) + missBits;
}

class Trial {
  readonly #runs: { run: Run; ends: Set<number> }[];
  readonly #areDatagrams: boolean;
  readonly #shares: Float64Array;
  readonly #bytes: number;

  constructor(runs: Run[], areDatagrams: boolean) {
    this.#runs = runs.map((run) => ({ run, ends: new Set(run.frameEnds) }));
    [this.#areDatagrams, this.#shares, this.#bytes] = [areDatagrams, byteShares(runs), bytesOf(runs)];
  }

  fit(field: LengthField): Fit | undefined {
    const walks = this.#runs.flatMap(({ run, ends }) => {
      const limit = Math.max(2 * PROBE_MESSAGES, Math.ceil((MAX_MESSAGES * run.bytes.length) / this.#bytes));
      if (!this.#areDatagrams) return walk(run, ends, field, limit, firstStart(run, ends, field)) ?? [];
      const found = walk(run, ends, field, MAX_MESSAGES, 0);
      return found?.landings ? found : [];
    });
    // The two ways of a connection may be framed differently.
    if (bytesOf(walks.map(({ run }) => run)) < this.#bytes * (this.#areDatagrams ? 0.9 : 0.5)) return undefined;
    const messages = walks.flatMap(({ run, starts, end }) =>
      starts.map((start, index) => run.bytes.subarray(start, starts[index + 1] ?? end)),
    );
    const lengthEnd = field.lengthOffset + WIDTHS[field.lengthType];
    // Any field cuts a run of zeros into equal pieces.
    const blank = messages.filter((message) => !message.subarray(0, Math.max(lengthEnd, HEADER_BYTES)).some(Boolean));
    if (messages.length < 3 || blank.length > messages.length / 4) return undefined;
    if (this.#areDatagrams && new Set(messages.map(({ length }) => length)).size < 2) return undefined;

    const [frames, landings] = [sumOf(walks, (each) => each.frames), sumOf(walks, (each) => each.landings)];
    const chance = messages.length / sumOf(messages, ({ length }) => length);
    const [aligned, landingBits] = [landings / frames || 0, surpriseBits(landings, frames, chance)];
    const bits = headerBits(messages, HEADER_BYTES, this.#shares);
    const isAligned =
      landings > Math.min(frames, messages.length) / 4 && aligned > 2 * chance && landingBits > MIN_BITS / 3;
    const isWhole =
      walks.every(({ isCutShort, starts: [first = 0] }) => !isCutShort && first < USUAL_BYTES / 2) &&
      messages.length >= 2 * PROBE_MESSAGES;
    const holds = isAligned
      ? landingBits + bits > MIN_BITS
      : isWhole && chance > 1 / KiB && bits > Math.max(MIN_BITS, MIN_BITS_PER_HEADER * messages.length);
    if (!holds || (this.#areDatagrams && !isAligned)) return undefined;
    const strays = walks.map((each) => contradictions(each, field));
    if (sumOf(strays, ({ whole }) => whole) > 1 + sumOf(strays, ({ passed }) => passed) / 10) return undefined;
    const allFrames = sumOf(walks, ({ run }) => run.frameEnds.length);
    const score = isAligned
      ? (landingBits / frames) * allFrames
      : (bits / messages.length) * sumOf(walks, ({ starts }) => (starts[0] === 0 ? 1 : 0.5));
    return { field, messages, aligned, isAligned, score };
  }

  /** The adjustments to try: the small ones, and what most often makes a frame one whole message. */
  adjustments(lengthOffset: number, lengthType: NumberType): Set<number> {
    const lengthEnd = lengthOffset + WIDTHS[lengthType];
    const votes = new Map<number, number>();
    for (const { run } of this.#runs) {
      for (const [index, end] of run.frameEnds.slice(0, FRAMES_TRIED_AS_START).entries()) {
        const start = run.frameEnds[index - 1] ?? 0;
        const adjust = end - start - lengthEnd - (readNumber(run.bytes, start + lengthOffset, lengthType) ?? Infinity);
        if (adjust >= -lengthEnd && adjust <= 64) votes.set(adjust, (votes.get(adjust) ?? 0) + 1);
      }
    }
    const voted = [...votes].sort(([, a], [, b]) => b - a).slice(0, 2);
    const small = Array.from({ length: MAX_ADJUST + 5 }, (_, index) => index - 4);
    const all = [-lengthEnd, ...voted.map(([adjust]) => adjust), ...(lengthOffset < HEADER_BYTES ? small : [0, 2, 4])];
    return new Set(all.filter((adjust) => adjust >= -lengthEnd));
  }
}

/** Among fields that cut the same, the lowest is the likeliest: a length of the rest or of the whole, wide, and early. */
function oddness({ lengthOffset, lengthType, lengthAdjust }: LengthField): number {
  const width = WIDTHS[lengthType];
  const isPlain = lengthAdjust === 0 || lengthAdjust === -lengthOffset - width;
  const adjustment = isPlain ? 0 : lengthAdjust > 0 || lengthAdjust === -width ? 1 : 2;
  return 1000 * adjustment + 4 * lengthOffset - 20 * width - Number(lengthType === 'varint');
}

/** The fields that fit about as well as the best one, the likeliest first. */
export async function findLengthFields(runs: Run[], areDatagrams: boolean, signal?: AbortSignal): Promise<Fit[]> {
  const trial = new Trial(runs, areDatagrams);
  const fits: Fit[] = [];
  for (let lengthOffset = 0; lengthOffset <= MAX_LENGTH_OFFSET; lengthOffset++) {
    for (const lengthType of NUMBER_TYPES) {
      for (const lengthAdjust of trial.adjustments(lengthOffset, lengthType)) {
        const fit = trial.fit({ lengthOffset, lengthType, lengthAdjust });
        if (fit) fits.push(fit);
      }
      await setImmediate(undefined, { signal });
    }
  }
  const rivals = fits.some(({ isAligned }) => isAligned) ? fits.filter(({ isAligned }) => isAligned) : fits;
  const best = Math.max(...rivals.map(({ score }) => score));
  const ranked = rivals
    .filter(({ score }) => score >= 0.97 * best)
    .sort((a, b) => b.score - a.score || oddness(a.field) - oddness(b.field));
  // The low end of a length cuts small messages as the whole of it does.
  const widthOf = ({ field }: Fit) => WIDTHS[field.lengthType];
  return ranked.filter((fit) => !ranked[0] || fit.score !== best || widthOf(fit) >= widthOf(ranked[0]));
}
