import { MiB } from '../../../common/limits.js';
import type { EventInput } from '../../../events/event.js';
import { PushParser } from '../../byte-input.js';
import { type StreamSlice, splitBundles } from '../ffxiv/bundle-stream.js';

/** Stop waiting for missing bytes once this much is queued after them, or after this long in capture time. */
const MAX_WAITING_BYTES = MiB;
const MAX_WAITING_SLICES = 1024;
const MAX_WAIT_MS = 5000;

interface Handlers {
  onBundle(bundle: Buffer): Iterable<EventInput>;
  onUnread(slice: StreamSlice): void;
}

/** Slices that do not overlap, sorted by offset. */
class SliceQueue {
  readonly list: StreamSlice[] = [];
  #bytes = 0;

  get full(): boolean {
    return this.#bytes > MAX_WAITING_BYTES || this.list.length > MAX_WAITING_SLICES;
  }

  add(slice: StreamSlice): void {
    if (slice.bytes.length === 0) return;
    this.list.splice(this.list.findLastIndex(({ offset }) => offset < slice.offset) + 1, 0, slice);
    this.#bytes += slice.bytes.length;
  }

  shift(): StreamSlice | undefined {
    const slice = this.list.shift();
    this.#bytes -= slice?.bytes.length ?? 0;
    return slice;
  }
}

/** Splits slices into bundles, restarting the parser whenever a slice does not continue the previous one. */
class BundleSplitter {
  /** The offset just past the previous slice. */
  next: number | undefined;
  readonly #handlers: Handlers;
  #pushParser: PushParser<EventInput> | undefined;

  constructor(handlers: Handlers) {
    this.#handlers = handlers;
  }

  *push({ offset, bytes }: StreamSlice): Generator<EventInput> {
    if (offset !== this.next) yield* this.end();
    this.#pushParser ??= this.#startAt(offset);
    this.next = offset + bytes.length;
    yield* this.#pushParser.push(bytes);
  }

  *end(): Generator<EventInput> {
    yield* this.#pushParser?.end() ?? [];
    this.#pushParser = undefined;
  }

  #startAt(start: number): PushParser<EventInput> {
    const { onBundle, onUnread } = this.#handlers;
    const unread = ({ offset, bytes }: StreamSlice) => onUnread({ offset: start + offset, bytes });
    return new PushParser(function* (input) {
      unread(yield* splitBundles(input, onBundle, unread));
    });
  }
}

/**
 * Reassembles one direction of a game's TCP connection and yields its bundles in order. Bytes that arrive too late are
 * deferred, with the incomplete bundles around them, and are read in a second pass.
 */
export class GameStream {
  readonly #handlers: Handlers;
  readonly #waiting = new SliceQueue();
  readonly #deferred = new SliceQueue();
  readonly #splitter: BundleSplitter;
  #waitingSince: number | undefined;

  /** `start` is the offset of the first byte, known only if the handshake was captured. */
  constructor(handlers: Handlers, start?: number) {
    this.#handlers = handlers;
    this.#splitter = new BundleSplitter({ ...handlers, onUnread: (slice) => this.#deferred.add(slice) });
    this.#splitter.next = start;
  }

  /** The slices must not repeat bytes that were added before. */
  *add(slices: StreamSlice[], timeMs: number): Generator<EventInput> {
    for (const { offset, bytes } of slices) {
      const late = this.#splitter.next !== undefined && offset < this.#splitter.next;
      // Copy the bytes, so that a queued slice does not keep a whole piece of the file in memory.
      (late ? this.#deferred : this.#waiting).add({ offset, bytes: Buffer.from(bytes) });
    }
    for (let [slice] = this.#waiting.list; slice && this.#isDue(slice, timeMs); [slice] = this.#waiting.list) {
      this.#waiting.shift();
      yield* this.#splitter.push(slice);
    }
    this.#waitingSince = this.#waiting.list.length > 0 ? (this.#waitingSince ?? timeMs) : undefined;
    if (this.#deferred.full) yield* this.#secondPass();
  }

  *end(): Generator<EventInput> {
    yield* drain(this.#waiting, this.#splitter);
    yield* this.#secondPass();
  }

  #isDue({ offset }: StreamSlice, timeMs: number): boolean {
    const overdue = timeMs - (this.#waitingSince ?? timeMs) > MAX_WAIT_MS;
    return offset === (this.#splitter.next ?? offset) || overdue || this.#waiting.full;
  }

  #secondPass(): Generator<EventInput> {
    return drain(this.#deferred, new BundleSplitter(this.#handlers));
  }
}

function* drain(slices: SliceQueue, splitter: BundleSplitter): Generator<EventInput> {
  for (let slice = slices.shift(); slice; slice = slices.shift()) yield* splitter.push(slice);
  yield* splitter.end();
}
