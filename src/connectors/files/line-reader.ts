import { messageOf } from '../../common/errors.js';
import { LIMITS, MiB } from '../../common/limits.js';
import type { EventInput } from '../../events/event.js';
import type { DecodeOptions, LineDecoder, LineFormat, Problem } from '../../formats/format.js';
import { cleanLine, LineSplitter } from '../../formats/lines.js';
import { countNotUtf8, notUtf8Notes } from '../../formats/not-text.js';
import type { Bookmark } from './bookmark.js';
import type { DecodedBatch } from './send-batch.js';

const TOO_LONG = `The line is longer than the limit of ${LIMITS.lineBytes / MiB} MiB.`;

/** A program that goes on writing to its log after it was truncated leaves NUL bytes in place of the old content. */
export function withoutLeadingNuls(bytes: Buffer): Buffer {
  if (bytes[0] !== 0) return bytes;
  const isAllNuls = bytes.equals(Buffer.alloc(bytes.length));
  return bytes.subarray(isAllNuls ? bytes.length : bytes.findIndex((byte) => byte !== 0));
}

/** Decodes a log from its bookmark onwards, and advances the bookmark's fingerprint past each complete line. */
export class LineReader {
  readonly #bookmark: Bookmark;
  readonly #decoder: LineDecoder;
  readonly #splitter: LineSplitter;
  readonly #keepRaw: boolean;
  readonly #format: LineFormat;
  #lines: number;
  #notUtf8Bytes = 0;

  constructor(format: LineFormat, options: DecodeOptions, bookmark: Bookmark) {
    this.#bookmark = bookmark;
    const { format: earlier = format.name, decoder } = bookmark.progress ?? {};
    this.#decoder = format.createDecoder(options, earlier === format.name ? decoder : undefined);
    this.#splitter = new LineSplitter(bookmark.progress?.overlong);
    this.#keepRaw = options.keepRaw === true && !format.keepsLines;
    this.#format = format;
    this.#lines = bookmark.progress?.lines ?? 0;
  }

  /** What has been read of a line that has no line break yet. */
  get unfinishedLine(): Buffer {
    return this.#splitter.pending;
  }

  /** Whether the decoder holds back a record that more lines may continue. */
  get hasPendingRecord(): boolean {
    return this.#decoder.hasPending?.() ?? false;
  }

  get notes(): string[] {
    return [...(this.#decoder.notes?.() ?? []), ...notUtf8Notes(this.#notUtf8Bytes)];
  }

  take(piece: Buffer): DecodedBatch {
    const text = this.#lines === 0 && this.unfinishedLine.length === 0 ? withoutLeadingNuls(piece) : piece;
    const { consumed, lines } = this.#splitter.push(text);
    this.#bookmark.fingerprint.update(piece.subarray(0, piece.length - text.length));
    this.#bookmark.fingerprint.update(consumed);
    this.#notUtf8Bytes += countNotUtf8(consumed);
    const firstLine = this.#lines + 1;
    this.#lines += lines.length;
    return this.#decode(lines, firstLine, false);
  }

  /** Emits the record that is held back, for a log that has gone quiet. An unfinished line stays unread. */
  flush(): DecodedBatch {
    const events = this.#decoder.flush?.() ?? [];
    return { events, problems: [], progress: this.#progress(), locate: () => `line ${this.#lines}` };
  }

  /**
   * Decodes a last line that has no line break, and flushes. A malformed line stays unread, since the rest may yet be
   * written.
   */
  finish(): DecodedBatch {
    const { pending, overlong } = this.#splitter;
    const line = overlong ? undefined : cleanLine(pending.toString());
    const last = this.#decode(line === '' ? [] : [line], this.#lines + 1, true);
    const { events: flushed, progress } = this.flush();
    const events = [...last.events, ...flushed];
    if (line && last.problems.length === 0 && events.length > 0) {
      this.#bookmark.fingerprint.update(pending);
      this.#notUtf8Bytes += countNotUtf8(pending);
      this.#splitter.dropPending();
    }
    return { events, problems: last.problems, progress, locate: () => `line ${this.#lines + (line ? 1 : 0)}` };
  }

  #progress(): DecodedBatch['progress'] {
    const { overlong } = this.#splitter;
    const format = this.#decoder.formatName?.() ?? this.#format.name;
    return { format, lines: this.#lines, overlong, decoder: this.#decoder.save?.() };
  }

  #decode(lines: (string | undefined)[], firstLine: number, unterminated: boolean): DecodedBatch {
    const events: EventInput[] = [];
    const lineOfEvent: number[] = [];
    const problems: Problem[] = [];
    for (const [index, line] of lines.entries()) {
      if (line === '' && !this.#format.wantsBlankLines) continue;
      const number = firstLine + index;
      try {
        if (line === undefined) throw new RangeError(TOO_LONG);
        const decoded = this.#decoder.decode(line, unterminated, number);
        if (this.#keepRaw && decoded[0]) decoded[0].data = { ...decoded[0].data, raw: line };
        for (const event of decoded) {
          events.push(event);
          lineOfEvent.push(number);
        }
        for (const message of this.#decoder.takeProblems?.() ?? [])
          problems.push({ position: `line ${number}`, message });
      } catch (error) {
        problems.push({ position: `line ${number}`, message: messageOf(error) });
      }
    }
    return { events, problems, progress: this.#progress(), locate: (index) => `line ${lineOfEvent[index]}` };
  }
}
