import type { Bytes } from '../../formats/peek.js';
import type { Intake } from '../connector.js';
import { Bookmark, type FileProgress, isFileProgress } from './bookmark.js';
import { type Checkpoint, Fingerprint } from './fingerprint.js';

interface Candidate {
  key: string;
  revision: number;
  progress: FileProgress;
  /** The checkpoints still to compare, with the lowest offset last. */
  remaining: Checkpoint[];
}

export interface ContentMatch {
  bookmark: Bookmark;
  /** True if this exact content was imported before and a longer copy has been read since, so nothing is new. */
  isOlderCopy: boolean;
}

const PREFIX_BYTES = 16;

/** Finds the previously read file that some content continues, by comparing hashes of their leading bytes. */
export class ContentMatcher {
  readonly #freshKey: string;
  #candidates: Candidate[] = [];

  /**
   * `head` must reach the end of the first line or hold 16 bytes, so that it stays the same as the file grows.
   * `mayContinue` rules out files that are known to be others, whatever they hold.
   */
  constructor(head: Buffer, intake: Intake, mayContinue = (_key: string, _progress: FileProgress) => true) {
    const [prefix = ''] = head.toString('latin1', 0, PREFIX_BYTES).split(/[\r\n]/);
    const keyOf = (index: number) => `file:${Buffer.from(prefix, 'latin1').toString('hex')}:${index}`;
    let index = 0;
    for (let saved = intake.position(keyOf(0)); saved; saved = intake.position(keyOf(++index))) {
      const { revision, value: progress } = saved;
      if (!isFileProgress(progress) || progress.end[0] === 0 || !mayContinue(keyOf(index), progress)) continue;
      const remaining = [...progress.checkpoints, ...progress.stops, progress.end].sort(([a], [b]) => b - a);
      this.#candidates.push({ key: keyOf(index), revision, progress, remaining });
    }
    this.#freshKey = keyOf(index);
  }

  /** Returns a new bookmark, so that the content is read from its start. */
  fresh(): ContentMatch {
    return { bookmark: new Bookmark(this.#freshKey), isOlderCopy: false };
  }

  /** Returns the bookmark to resume from. Stops reading as soon as no candidate is left to compare. */
  async match(content: Bytes): Promise<ContentMatch> {
    const fingerprint = new Fingerprint();
    let { bookmark } = this.fresh();
    if (this.#candidates.length === 0) return { bookmark, isOlderCopy: false };
    for await (const piece of content) {
      for (let rest = piece; rest.length > 0; ) {
        const next = this.#candidates.reduce(
          (min, { remaining }) => Math.min(min, remaining.at(-1)?.[0] ?? min),
          Infinity,
        );
        const step = rest.subarray(0, next - fingerprint.offset);
        fingerprint.update(step);
        rest = rest.subarray(step.length);
        const matched = fingerprint.offset === next ? this.#check(fingerprint.current) : undefined;
        if (matched) bookmark = new Bookmark(matched.key, matched, fingerprint.copy());
        if (this.#candidates.length === 0) return { bookmark, isOlderCopy: false };
      }
    }
    const stoppedHere = ({ progress }: Candidate) => progress.stops.some(([offset]) => offset === fingerprint.offset);
    return { bookmark, isOlderCopy: this.#candidates.some(stoppedHere) };
  }

  /** Drops the candidates that differ here, and returns one that has now matched to its end. */
  #check([offset, digest]: Checkpoint): Candidate | undefined {
    const matching = this.#candidates.filter(({ remaining }) => {
      while (remaining.at(-1)?.[0] === offset) if (remaining.pop()?.[1] !== digest) return false;
      return true;
    });
    this.#candidates = matching.filter(({ remaining }) => remaining.length > 0);
    return matching.findLast(({ remaining }) => remaining.length === 0);
  }
}
