import type { Position } from '../../events/commit/batch.js';
import type { Data } from '../../events/event.js';
import { type Checkpoint, Fingerprint } from './fingerprint.js';

/** How far a file has been read, as it is saved with each batch. */
export interface Mark {
  end: Checkpoint;
  /** Hashes on the way to `end`: the fingerprint's, and where earlier imports stopped. */
  checkpoints: Checkpoint[];
  stops: Checkpoint[];
  /** The name that its first import gave it. */
  source?: string;
  /** For a line format: lines read, and what the splitter and decoder were in the middle of. */
  lines?: number;
  overlong?: boolean;
  decoder?: Data;
  /** For a stream format: events stored in their turn, those stored before it, and whether that was all of them. */
  events?: number;
  early?: string[];
  complete?: boolean;
}

const MAX_STOPS = 32;

/** A file's identity, and the means to save progress through it. */
export class Bookmark {
  #revision: number;
  #mark: Mark | undefined;

  constructor(
    readonly key: string,
    saved?: { revision: number; mark: Mark },
    public fingerprint = new Fingerprint(),
  ) {
    this.#revision = saved?.revision ?? 0;
    this.#mark = saved?.mark;
  }

  /** Undefined for a file that was never read. */
  get mark(): Mark | undefined {
    return this.#mark;
  }

  /** The position to commit with a batch. Each must be committed before the next is asked for. */
  advance(progress: Partial<Mark>, isStop = false): Position {
    const end = this.fingerprint.current;
    const earlier = this.#mark?.stops ?? [];
    const stops = isStop ? [...earlier.filter(([offset]) => offset < end[0]), end].slice(-MAX_STOPS) : earlier;
    this.#mark = { ...this.#mark, ...progress, end, stops, checkpoints: [...this.fingerprint.checkpoints] };
    return { key: this.key, revision: ++this.#revision, value: this.#mark };
  }
}
