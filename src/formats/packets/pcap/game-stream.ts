import { MiB } from '../../../common/limits.js';
import type { EventInput } from '../../../events/event.js';
import { type Backlog, Reassembler, type StreamSlice } from '../../../packets/reassembler.js';
import { PushParser } from '../../byte-input.js';
import { splitBundles } from '../ffxiv/bundle-stream.js';

/** Stop waiting for missing bytes once this much is queued after them, or after this long in capture time. */
const MAX_WAITING_BYTES = MiB;
const MAX_WAITING_SLICES = 1024;
const MAX_WAIT_MS = 5000;

interface Handlers {
  onBundle(bundle: Buffer): Iterable<EventInput>;
  onUnread(slice: StreamSlice): void;
}

const isFull = ({ bytes, slices }: Omit<Backlog, 'waitedMs'>) =>
  bytes > MAX_WAITING_BYTES || slices > MAX_WAITING_SLICES;
const givesUp = (backlog: Backlog) => isFull(backlog) || backlog.waitedMs > MAX_WAIT_MS;

/** Splits slices into bundles, restarting the parser whenever a slice does not continue the previous one. */
class BundleSplitter {
  /** The offset just past the previous slice. */
  #next: number | undefined;
  readonly #handlers: Handlers;
  #pushParser: PushParser<EventInput> | undefined;

  constructor(handlers: Handlers) {
    this.#handlers = handlers;
  }

  *push({ offset, bytes }: StreamSlice): Generator<EventInput> {
    if (offset !== this.#next) yield* this.end();
    this.#pushParser ??= this.#startAt(offset);
    this.#next = offset + bytes.length;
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
  readonly #reassembler: Reassembler;
  readonly #splitter: BundleSplitter;
  #deferred = new Reassembler();

  /** `start` is the offset of the first byte, known only if the handshake was captured. */
  constructor(handlers: Handlers, start?: number) {
    this.#handlers = handlers;
    this.#reassembler = new Reassembler(start);
    this.#splitter = new BundleSplitter({ ...handlers, onUnread: (slice) => this.#deferred.add(slice) });
  }

  /** The slices must not repeat bytes that were added before. */
  *add(slices: StreamSlice[], timeMs: number): Generator<EventInput> {
    for (const { offset, bytes } of slices) {
      const isLate = offset < (this.#reassembler.next ?? offset);
      // Copy the bytes, so that a queued slice does not keep a whole piece of the file in memory.
      (isLate ? this.#deferred : this.#reassembler).add({ offset, bytes: Buffer.from(bytes) });
    }
    for (const slice of this.#reassembler.take(timeMs, givesUp)) yield* this.#splitter.push(slice);
    if (isFull(this.#deferred.backlog)) yield* this.#secondPass();
  }

  *end(): Generator<EventInput> {
    yield* drain(this.#reassembler, this.#splitter);
    yield* this.#secondPass();
  }

  *#secondPass(): Generator<EventInput> {
    const deferred = this.#deferred;
    this.#deferred = new Reassembler();
    yield* drain(deferred, new BundleSplitter(this.#handlers));
  }
}

function* drain(reassembler: Reassembler, splitter: BundleSplitter): Generator<EventInput> {
  for (const slice of reassembler.takeAll()) yield* splitter.push(slice);
  yield* splitter.end();
}
