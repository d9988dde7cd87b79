import type { Position } from '../../events/commit/batch.js';
import { type Data, isData } from '../../events/event.js';
import { type Checkpoint, Fingerprint } from './fingerprint.js';

/** How far a file has been read. This is the position that is saved with each batch. */
export interface FileProgress {
  end: Checkpoint;
  /** Hashes at each power-of-two offset up to `end`. */
  checkpoints: Checkpoint[];
  /** Hashes at the offsets where earlier imports ended. */
  stops: Checkpoint[];
  /** The source name chosen by the file's first import. */
  source?: string;
  /** The connector that follows this content, and the file in which it does. */
  follower?: { name: string; path: string; inode: string };
  /** For a line format: its name, the number of lines read, and the state of the line splitter and the decoder. */
  format?: string;
  lines?: number;
  overlong?: boolean;
  decoder?: Data;
  /** For a stream format: the number of events stored in order, and hashes of any stored early (see `EarlyEvents`). */
  events?: number;
  early?: string[];
  /** Whether the last import reached the end of the file. */
  complete?: boolean;
}

export const isFileProgress = (value: unknown): value is FileProgress =>
  isData(value) && Array.isArray(value.checkpoints);

const MAX_STOPS = 32;

/** Holds a file's position key and its progress, and builds the position for each batch. */
export class Bookmark {
  #revision: number;
  #progress: FileProgress | undefined;

  constructor(
    readonly key: string,
    saved?: { revision: number; progress: FileProgress },
    public fingerprint = new Fingerprint(),
  ) {
    this.#revision = saved?.revision ?? 0;
    this.#progress = saved?.progress;
  }

  /** Undefined for a file that was never read. */
  get progress(): FileProgress | undefined {
    return this.#progress;
  }

  /** Returns the position to commit with the next batch. Commit it before calling this again. */
  advance(update: Partial<FileProgress>, isStop = false): Position {
    const end = this.fingerprint.current;
    const earlier = this.#progress?.stops ?? [];
    const stops = isStop ? [...earlier.filter(([offset]) => offset < end[0]), end].slice(-MAX_STOPS) : earlier;
    this.#progress = { ...this.#progress, ...update, end, stops, checkpoints: [...this.fingerprint.checkpoints] };
    return { key: this.key, revision: ++this.#revision, value: this.#progress };
  }
}
