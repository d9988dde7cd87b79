import { AfterlogError } from '../common/errors.js';
import type { Data, EventInput } from '../events/event.js';

export const malformedInput = (message: string) => new AfterlogError('malformed_input', message);

export interface DecodeOptions {
  /** The current time in Unix ms, used to infer the year of dates that lack one. */
  now: number;
  year?: number;
  /** An IANA name or a UTC offset, for formats whose times lack one. */
  timeZone?: string;
  /** Stores each line of a game log in `data.raw` of the first event decoded from it. */
  keepRaw?: boolean;
  /** Keeps packets of the login lobby, which hold the login token. */
  includeLobby?: boolean;
  /** Without its folder. It may hold the date of a log whose lines have none. */
  fileName?: string;
  /** When the file was last written, in Unix ms. No line that it held then can be later. */
  modifiedAt?: number;
  /** The current time while lines are decoded as they are written, and undefined while older ones are. */
  liveTime?(): number | undefined;
}

export interface LineDecoder {
  /**
   * Decodes one line, given without its line break. A malformed line throws `malformed_input`, and the decoder stays
   * usable. `unterminated` marks a last line with no line break, which may be truncated.
   *
   * Where a record may span lines, its events are held back until the next record starts.
   */
  decode(line: string, unterminated?: boolean): EventInput[];
  /** Whether a record is held back. */
  hasPending?(): boolean;
  /** Returns the events of the record that is held back. Lines that still continue it become an event of their own. */
  flush?(): EventInput[];
  /** The state that `createDecoder` needs to resume here, with any record held back. It is saved with every batch. */
  save?(): Data;
  /** Assumptions to report to the user, such as the year chosen for dates without one. */
  notes?(): string[];
}

/** A text log that is appended to line by line, and so can be followed while it is written. */
export interface LineFormat {
  name: string;
  /** Set if the events hold their lines already, in which case the reader does not add them for `keepRaw`. */
  keepsLines?: true;
  /** Set if the decoder is given blank lines too, as empty text. */
  wantsBlankLines?: true;
  /** Set if files that are no logs fit it too, as with plain text. A followed folder does not read such files unasked. */
  isFallback?: true;
  /** Whether one line is unmistakably of this format. */
  recognises(line: string): boolean;
  createDecoder(options: DecodeOptions, saved?: Data): LineDecoder;
}

/** Something in the input that could not be stored. */
export interface Problem {
  /** Such as `line 12` or `byte 4096`. */
  position: string;
  message: string;
}

export interface DecodedEvents {
  events: EventInput[];
  problems?: Problem[];
  notes?: string[];
  /** The input's end flushed these events early. Exclude them from the count that a resumed import skips. */
  forced?: boolean;
  /** Metadata about the whole file. The last value is passed to the apply stages when the input ends. */
  about?: Data;
}

/**
 * A document or binary file, always decoded from its first byte. The events must not depend on how the bytes were split
 * into pieces, because an import resumes by decoding again and skipping the events that it already stored.
 */
export interface StreamFormat {
  name: string;
  /** As for a `LineFormat`. */
  isFallback?: true;
  /** `head` is the start of the decompressed content: usually 64 KiB, and at least 16 bytes if there are that many. */
  recognises(head: Buffer): boolean;
  /** Yields small batches. Throws an `AfterlogError` if the rest cannot be read at all. */
  decode(bytes: AsyncIterable<Buffer>, options: DecodeOptions): AsyncIterable<DecodedEvents>;
}
