import type { FileHandle } from 'node:fs/promises';
import { KiB } from '../../../common/limits.js';
import type { DecodeOptions, LineFormat } from '../../../formats/format.js';
import { PIECE_BYTES } from '../../../formats/unwrap.js';
import { type ConnectorSession, inputOf } from '../../connector.js';
import type { Bookmark } from '../bookmark.js';
import { LineReader } from '../line-reader.js';
import { type DecodedBatch, sendDecodedBatch } from '../send-batch.js';
import { readAt } from './content.js';
import type { ListedFile } from './listing.js';

export interface LogOrigin {
  /** The connector's name. */
  name: string;
  file: ListedFile;
  handle: FileHandle;
  bookmark: Bookmark;
  format: LineFormat;
  /** The log is still so short that more lines may show it to be of another format. */
  isProvisional: boolean;
  options: DecodeOptions;
  /** How many bytes the file held before the connector first started. */
  backlogBytes: number;
  /** How many bytes it held when this run of the connector started. Later ones are read as they are written. */
  earlierBytes: number;
}

/** How much is read again and compared, to detect a file that was truncated and has regrown past the offset. */
const TAIL_BYTES = 8 * KiB;
/** After this long without a write, a record is taken to have all its lines. */
const RECORD_ENDS_AFTER_MS = 700;
/** After this long without a write, a line is taken to be whole although it has no line break. */
export const LINE_ENDS_AFTER_MS = 2000;
/** A program that buffers its output writes multiples of this, and so stops in the middle of a line. */
const WRITE_BUFFER_BYTES = 4 * KiB;
/** Lines that are read this long after the last write, as when the machine slept, do not tell the time. */
const LIVE_WITHIN_MS = 10_000;

/** A growing log. It is read through one handle, which keeps working if the file is renamed or deleted. */
export class FollowedLog {
  /** As it was last listed. */
  file: ListedFile;
  readonly #session: ConnectorSession;
  readonly #origin: LogOrigin;
  readonly #reader: LineReader;
  #offset: number;
  /** The bytes just before the offset. */
  #tail: Buffer = Buffer.alloc(0);
  #finishedAt = -1;
  #isLive = false;
  #writtenAt: number;
  #lookedAt: number | undefined;
  /** The program may be about to continue a record that was held back when the recorder stopped. */
  readonly #resumedAt: number;

  static async open(origin: LogOrigin, session: ConnectorSession): Promise<FollowedLog> {
    const log = new FollowedLog(origin, session);
    const length = Math.min(TAIL_BYTES, log.#offset);
    log.#tail = await readAt(origin.handle, log.#offset - length, length);
    return log;
  }

  private constructor(origin: LogOrigin, session: ConnectorSession) {
    const { file, format, options, bookmark } = origin;
    this.file = file;
    this.#session = session;
    this.#origin = origin;
    const liveTime = () => (this.#isLive ? Date.now() : undefined);
    this.#reader = new LineReader(format, { ...options, liveTime }, bookmark);
    this.#offset = bookmark.fingerprint.offset;
    this.#writtenAt = Math.min(file.modifiedAt, Date.now());
    this.#resumedAt = this.#offset > 0 ? Date.now() : 0;
  }

  /** The position key, which identifies the file by its content and so survives a rename. */
  get key(): string {
    return this.#origin.bookmark.key;
  }

  get isProvisional(): boolean {
    return this.#origin.isProvisional;
  }

  get quietMs(): number {
    return Date.now() - this.#writtenAt;
  }

  /** When `catchUp` will store what is held back, if nothing is written until then. */
  get dueAt(): number {
    const quietSince = Math.max(this.#writtenAt, this.#resumedAt);
    if (this.#canFlush) return quietSince + RECORD_ENDS_AFTER_MS;
    const hasMore = this.#reader.hasPendingRecord || (this.#canFinishLine && !this.#origin.format.endsEveryLine);
    return hasMore ? quietSince + LINE_ENDS_AFTER_MS : Infinity;
  }

  /** Reads to the end. Returns false if the file no longer continues what was read. */
  async catchUp(): Promise<boolean> {
    for (let draining = false; ; ) {
      const { handle, backlogBytes, earlierBytes } = this.#origin;
      const boundary = [backlogBytes, earlierBytes].find((bytes) => bytes > this.#offset) ?? Infinity;
      const [known, lookedAt] = [this.#tail.length, Date.now()];
      const bytes = await readAt(handle, this.#offset - known, known + Math.min(boundary - this.#offset, PIECE_BYTES));
      const continues = bytes.subarray(0, known).equals(this.#tail);
      if (!continues || bytes.length === known) {
        this.#lookedAt = lookedAt;
        if (draining) await this.#send(this.#reader.take(Buffer.alloc(0)), false);
        if (continues && lookedAt >= this.dueAt) await (this.#canFlush ? this.#flush() : this.pause());
        return continues;
      }
      const piece = bytes.subarray(known);
      // Windows is slow to update the time of a file that is held open, and a network drive has its own clock.
      const { mtimeMs } = await handle.stat();
      this.#writtenAt = Math.min(Math.max(mtimeMs, this.#lookedAt ?? 0), Date.now());
      this.#offset += piece.length;
      this.#isLive = this.#offset > earlierBytes && this.quietMs < LIVE_WITHIN_MS;
      this.#tail = bytes.subarray(-TAIL_BYTES);
      draining = piece.length === PIECE_BYTES;
      await this.#send(this.#reader.take(piece), draining);
    }
  }

  /** Whether the file still holds what was read. */
  async isIntact(): Promise<boolean> {
    const { length } = this.#tail;
    return this.#tail.equals(await readAt(this.#origin.handle, this.#offset - length, length));
  }

  /** Stores what is held back, unless it is a line whose rest is plainly still to come. */
  async pause(): Promise<void> {
    if (!this.#canFinishLine) return this.#flush();
    this.#finishedAt = this.#offset;
    // A line that is malformed so far stays unread, so it is no problem yet.
    await this.#send({ ...this.#reader.finish(), problems: [] }, false);
  }

  /** Stores all that is held back. Call this when no more writes are expected. */
  async finish(): Promise<void> {
    await (this.#reader.unfinishedLine.length > 0 ? this.#send(this.#reader.finish(), false) : this.#flush());
  }

  /** Call this when the file has left its folder, so that it is not closed before its writer has noticed. */
  expectWrites(): void {
    this.#writtenAt = Date.now();
  }

  /** On Windows, a deleted file may keep its name from being used again until it is closed. */
  async blocksItsName(): Promise<boolean> {
    return process.platform === 'win32' && (await this.#origin.handle.stat()).nlink === 0;
  }

  close(): Promise<void> {
    return this.#origin.handle.close();
  }

  /** An unfinished line may still turn out to belong to the record before it. */
  get #canFlush(): boolean {
    const { hasPendingRecord, unfinishedLine } = this.#reader;
    return hasPendingRecord && (unfinishedLine.length === 0 || this.#origin.format.recognises(String(unfinishedLine)));
  }

  get #canFinishLine(): boolean {
    const isUntried = this.#reader.unfinishedLine.length > 0 && this.#finishedAt !== this.#offset;
    return isUntried && this.#offset % WRITE_BUFFER_BYTES !== 0;
  }

  async #flush(): Promise<void> {
    if (this.#reader.hasPendingRecord) await this.#send(this.#reader.flush(), false);
  }

  async #send(batch: DecodedBatch, draining: boolean): Promise<void> {
    const { name, bookmark, backlogBytes } = this.#origin;
    const header = { input: inputOf(name), source: name, imported: this.#offset <= backlogBytes, draining };
    const position = bookmark.advance(batch.progress);
    const { problems } = await sendDecodedBatch(this.#session, { ...header, position }, batch);
    const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : '';
    if (problems[0]) this.#session.warn(`skipped ${this.file.name} ${problems[0]}${more}`);
  }
}
