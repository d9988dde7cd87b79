import type { FileHandle } from 'node:fs/promises';
import { KiB } from '../../common/limits.js';
import type { DecodeOptions, LineFormat } from '../../formats/format.js';
import type { Bytes } from '../../formats/peek.js';
import { PIECE_BYTES } from '../../formats/unwrap.js';
import { type ConnectorSession, inputOf } from '../connector.js';
import type { Bookmark } from './bookmark.js';
import { ContentMatcher } from './content-matcher.js';
import { LineReader } from './line-reader.js';
import { type DecodedBatch, sendDecodedBatch } from './send-batch.js';

export interface LogOrigin {
  /** The connector's name. */
  name: string;
  fileName: string;
  options: DecodeOptions;
  /** How many bytes the file held before the connector first started. */
  backlogBytes: number;
}

/** How much is read again and compared, to detect a file that was truncated and has regrown past the offset. */
const TAIL_BYTES = 8 * KiB;

export async function readAt(handle: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

export async function* contentOf(handle: FileHandle): Bytes {
  for (let position = 0; ; ) {
    const piece = await readAt(handle, position, PIECE_BYTES);
    if (piece.length === 0) return;
    position += piece.length;
    yield piece;
  }
}

/** A growing log. It is read through one handle, which keeps working if the file is renamed or deleted. */
export class FollowedLog {
  readonly #handle: FileHandle;
  readonly #session: ConnectorSession;
  readonly #origin: LogOrigin;
  readonly #bookmark: Bookmark;
  readonly #reader: LineReader;
  #offset: number;
  /** The bytes just before the offset. */
  #tail: Buffer = Buffer.alloc(0);
  #finishedAt = -1;

  static async open(
    handle: FileHandle,
    head: Buffer,
    format: LineFormat,
    origin: LogOrigin,
    session: ConnectorSession,
  ) {
    const { bookmark, isOlderCopy } = await new ContentMatcher(head, session).match(contentOf(handle));
    if (isOlderCopy) return undefined;
    const log = new FollowedLog(handle, session, origin, bookmark, format);
    const length = Math.min(TAIL_BYTES, log.#offset);
    log.#tail = await readAt(handle, log.#offset - length, length);
    return log;
  }

  private constructor(
    handle: FileHandle,
    session: ConnectorSession,
    origin: LogOrigin,
    bookmark: Bookmark,
    format: LineFormat,
  ) {
    this.#handle = handle;
    this.#session = session;
    this.#origin = origin;
    this.#bookmark = bookmark;
    this.#reader = new LineReader(format, origin.options, bookmark);
    this.#offset = bookmark.fingerprint.offset;
  }

  /** The position key, which identifies the file by its content and so survives a rename. */
  get key(): string {
    return this.#bookmark.key;
  }

  /** Reads to the end. Returns false if the file no longer continues what was read. */
  async catchUp(): Promise<boolean> {
    for (let draining = false; ; ) {
      const backlogLeft = this.#origin.backlogBytes - this.#offset;
      const wanted = backlogLeft > 0 ? Math.min(backlogLeft, PIECE_BYTES) : PIECE_BYTES;
      const known = this.#tail.length;
      const bytes = await readAt(this.#handle, this.#offset - known, known + wanted);
      const continues = bytes.subarray(0, known).equals(this.#tail);
      if (!continues || bytes.length === known) {
        if (draining) await this.#send(this.#reader.take(Buffer.alloc(0)), false, false);
        return continues;
      }
      const piece = bytes.subarray(known);
      this.#offset += piece.length;
      this.#tail = bytes.subarray(-TAIL_BYTES);
      draining = piece.length === PIECE_BYTES;
      await this.#send(this.#reader.take(piece), backlogLeft > 0, draining);
    }
  }

  /** Stores a last line that has no line break. Call this when no more writes are expected. */
  async finish(): Promise<void> {
    if (!this.#reader.hasUnfinishedLine || this.#finishedAt === this.#offset) return;
    this.#finishedAt = this.#offset;
    await this.#send(this.#reader.finish(), this.#offset <= this.#origin.backlogBytes, false);
  }

  async #send(batch: DecodedBatch, imported: boolean, draining: boolean): Promise<void> {
    const { name, fileName } = this.#origin;
    const header = { input: inputOf(name), source: name, imported, draining };
    const position = this.#bookmark.advance(batch.progress);
    const { problems } = await sendDecodedBatch(this.#session, { ...header, position }, batch);
    const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : '';
    if (problems[0]) this.#session.warn(`skipped ${fileName} ${problems[0]}${more}`);
  }
}
