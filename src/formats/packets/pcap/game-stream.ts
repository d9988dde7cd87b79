import { MiB } from '../../../common/limits.js';
import type { EventInput } from '../../../events/event.js';
import { Feed } from '../../byte-input.js';
import { type Piece, splitBundles } from '../ffxiv/bundle-stream.js';

/** A gap is waited for until this much lies behind it, or for this long by the capture's clock. */
const MAX_WAITING_BYTES = MiB;
const MAX_WAITING_PIECES = 1024;
const MAX_WAIT_MS = 5000;

interface Handlers {
  onBundle(bundle: Buffer): Iterable<EventInput>;
  onUnread(piece: Piece): void;
}

/** Pieces that do not overlap, in order of offset. */
class Pieces {
  readonly list: Piece[] = [];
  #bytes = 0;

  get full(): boolean {
    return this.#bytes > MAX_WAITING_BYTES || this.list.length > MAX_WAITING_PIECES;
  }

  add(piece: Piece): void {
    if (piece.bytes.length === 0) return;
    this.list.splice(this.list.findLastIndex(({ offset }) => offset < piece.offset) + 1, 0, piece);
    this.#bytes += piece.bytes.length;
  }

  shift(): Piece | undefined {
    const piece = this.list.shift();
    this.#bytes -= piece?.bytes.length ?? 0;
    return piece;
  }
}

/** Splits pieces into bundles, starting afresh wherever one does not follow on the last. */
class Runs {
  /** The offset that would go on from the last piece. */
  next: number | undefined;
  readonly #handlers: Handlers;
  #feed: Feed<EventInput> | undefined;

  constructor(handlers: Handlers) {
    this.#handlers = handlers;
  }

  *push({ offset, bytes }: Piece): Generator<EventInput> {
    if (offset !== this.next) yield* this.end();
    this.#feed ??= this.#startAt(offset);
    this.next = offset + bytes.length;
    yield* this.#feed.push(bytes);
  }

  *end(): Generator<EventInput> {
    yield* this.#feed?.end() ?? [];
    this.#feed = undefined;
  }

  #startAt(start: number): Feed<EventInput> {
    const { onBundle, onUnread } = this.#handlers;
    const unread = ({ offset, bytes }: Piece) => onUnread({ offset: start + offset, bytes });
    return new Feed(function* (input) {
      unread(yield* splitBundles(input, onBundle, unread));
    });
  }
}

/**
 * One direction of a game's TCP connection. Bundles come out in the stream's order. Bytes that arrive after their turn
 * are set aside with the parts of bundles that they would have completed, and read in a second pass.
 */
export class GameStream {
  readonly #handlers: Handlers;
  readonly #waiting = new Pieces();
  readonly #aside = new Pieces();
  readonly #runs: Runs;
  #waitingSince: number | undefined;

  /** `start` is the offset of the first byte, if the handshake told it. */
  constructor(handlers: Handlers, start?: number) {
    this.#handlers = handlers;
    this.#runs = new Runs({ onBundle: handlers.onBundle, onUnread: (piece) => this.#aside.add(piece) });
    this.#runs.next = start;
  }

  /** Takes bytes that it has not had before. */
  *add(pieces: Piece[], timeMs: number): Generator<EventInput> {
    for (const { offset, bytes } of pieces) {
      const late = this.#runs.next !== undefined && offset < this.#runs.next;
      // A copy, so that a waiting piece does not keep a whole block of the file alive.
      (late ? this.#aside : this.#waiting).add({ offset, bytes: Buffer.from(bytes) });
    }
    for (let [piece] = this.#waiting.list; piece && this.#isDue(piece, timeMs); [piece] = this.#waiting.list) {
      this.#waiting.shift();
      yield* this.#runs.push(piece);
    }
    this.#waitingSince = this.#waiting.list.length > 0 ? (this.#waitingSince ?? timeMs) : undefined;
    if (this.#aside.full) yield* this.#secondPass();
  }

  *end(): Generator<EventInput> {
    yield* drain(this.#waiting, this.#runs);
    yield* this.#secondPass();
  }

  #isDue({ offset }: Piece, timeMs: number): boolean {
    const overdue = timeMs - (this.#waitingSince ?? timeMs) > MAX_WAIT_MS;
    return offset === (this.#runs.next ?? offset) || overdue || this.#waiting.full;
  }

  #secondPass(): Generator<EventInput> {
    return drain(this.#aside, new Runs(this.#handlers));
  }
}

function* drain(pieces: Pieces, runs: Runs): Generator<EventInput> {
  for (let piece = pieces.shift(); piece; piece = pieces.shift()) yield* runs.push(piece);
  yield* runs.end();
}
