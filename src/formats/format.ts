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
}

export interface LineDecoder {
  /**
   * Decodes one non-blank line, given without its line break. A malformed line throws `malformed_input`, and the
   * decoder stays usable. `unterminated` marks a last line with no line break, which may be truncated.
   */
  decode(line: string, unterminated?: boolean): EventInput[];
  /** The state that `createDecoder` needs to resume here. It is saved with every batch, so keep it small. */
  save?(): Data;
  /** Assumptions to report to the user, such as the year chosen for dates without one. */
  notes?(): string[];
}

/** A text log that is appended to line by line, and so can be followed while it is written. */
export interface LineFormat {
  name: string;
  /** Set if each line is itself an event, in which case `keepRaw` is ignored. */
  keepsLines?: true;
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
  /** `head` is the start of the decompressed content: usually 64 KiB, and at least 16 bytes if there are that many. */
  recognises(head: Buffer): boolean;
  /** Yields small batches. Throws an `AfterlogError` if the rest cannot be read at all. */
  decode(bytes: AsyncIterable<Buffer>, options: DecodeOptions): AsyncIterable<DecodedEvents>;
}
