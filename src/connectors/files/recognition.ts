import { isData } from '../../events/event.js';
import type { Bytes } from '../../formats/peek.js';
import type { Intake } from '../connector.js';
import { Bookmark, type Mark } from './bookmark.js';
import { type Checkpoint, Fingerprint } from './fingerprint.js';

interface Candidate {
  key: string;
  revision: number;
  mark: Mark;
  /** Still to be checked, the nearest last. */
  ahead: Checkpoint[];
}

export interface Recognition {
  bookmark: Bookmark;
  /** The content ends where an earlier import of it did, and a longer copy was read since. */
  outgrown: boolean;
}

const OPENING_BYTES = 16;

const isMark = (value: unknown): value is Mark => isData(value) && Array.isArray(value.checkpoints);

/** Finds which of the files read before this content continues, by the hash of the bytes that were read of each. */
export class Recogniser {
  readonly #freshKey: string;
  #candidates: Candidate[] = [];

  /** `head` must reach the end of the first line or hold 16 bytes, so that it stays the same as the file grows. */
  constructor(head: Buffer, intake: Intake) {
    const [opening = ''] = head.toString('latin1', 0, OPENING_BYTES).split(/[\r\n]/);
    const keyOf = (index: number) => `file:${Buffer.from(opening, 'latin1').toString('hex')}:${index}`;
    let index = 0;
    for (let saved = intake.position(keyOf(0)); saved; saved = intake.position(keyOf(++index))) {
      const { revision, value: mark } = saved;
      if (!isMark(mark) || mark.end[0] === 0) continue;
      const ahead = [...mark.checkpoints, ...mark.stops, mark.end].sort(([a], [b]) => b - a);
      this.#candidates.push({ key: keyOf(index), revision, mark, ahead });
    }
    this.#freshKey = keyOf(index);
  }

  /** For content that is to be read as new. */
  fresh(): Recognition {
    return { bookmark: new Bookmark(this.#freshKey), outgrown: false };
  }

  /** Reads only as far as some earlier file still agrees. */
  async recognise(content: Bytes): Promise<Recognition> {
    const fingerprint = new Fingerprint();
    let { bookmark } = this.fresh();
    if (this.#candidates.length === 0) return { bookmark, outgrown: false };
    for await (const piece of content) {
      for (let rest = piece; rest.length > 0; ) {
        const next = this.#candidates.reduce((min, { ahead }) => Math.min(min, ahead.at(-1)?.[0] ?? min), Infinity);
        const step = rest.subarray(0, next - fingerprint.offset);
        fingerprint.update(step);
        rest = rest.subarray(step.length);
        const matched = fingerprint.offset === next ? this.#check(fingerprint.current) : undefined;
        if (matched) bookmark = new Bookmark(matched.key, matched, fingerprint.copy());
        if (this.#candidates.length === 0) return { bookmark, outgrown: false };
      }
    }
    const stoppedHere = ({ mark }: Candidate) => mark.stops.some(([offset]) => offset === fingerprint.offset);
    return { bookmark, outgrown: this.#candidates.some(stoppedHere) };
  }

  /** Drops the candidates that differ here, and returns one that has now matched to its end. */
  #check([offset, digest]: Checkpoint): Candidate | undefined {
    const agreeing = this.#candidates.filter(({ ahead }) => {
      while (ahead.at(-1)?.[0] === offset) if (ahead.pop()?.[1] !== digest) return false;
      return true;
    });
    this.#candidates = agreeing.filter(({ ahead }) => ahead.length > 0);
    return agreeing.findLast(({ ahead }) => ahead.length === 0);
  }
}
