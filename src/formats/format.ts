import type { Data, EventInput } from '../events/event.js';

export interface DecodeOptions {
  /** The time of reading, in Unix ms, for formats whose dates lack a year. */
  now: number;
  year?: number;
  /** An IANA name or a UTC offset, for formats whose times lack one. */
  timeZone?: string;
  /** Keeps a game log's line as `data.raw` of the first event that it gave. */
  keepRaw?: boolean;
  /** Keeps packets of the login lobby, which hold the login token. */
  includeLobby?: boolean;
}

export interface LineDecoder {
  /**
   * Takes one line that is not blank, without its line break. A malformed line throws `malformed_input`, and the
   * decoder stays usable. `unterminated` marks a last line with no line break, which may have been cut short.
   */
  decode(line: string, unterminated?: boolean): EventInput[];
  /** What `createDecoder` needs to go on exactly from here. Saved with every batch, so keep it small. */
  save?(): Data;
  /** Assumptions that the user should hear of, such as the year taken for dates without one. */
  notes?(): string[];
}

/** A log that grows by lines, and so can be followed. */
export interface LineFormat {
  name: string;
  /** Its events are its lines, so `keepRaw` has nothing to add. */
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

export interface Decoded {
  events: EventInput[];
  problems?: Problem[];
  notes?: string[];
  /** The end of the input forced these events out early, so a reading of the grown file must not pass over as many. */
  forced?: boolean;
  /** What is known of the file as a whole. The last one given reaches the stages with the end of the input. */
  about?: Data;
}

/**
 * A document or binary file, always decoded from its first byte. The events must not depend on how the bytes were cut
 * into pieces: a second reading resumes by passing over as many events as the first one stored.
 */
export interface StreamFormat {
  name: string;
  /** `head` is the start of the content, unwrapped: at least 16 bytes unless the input is shorter, usually 64 KiB. */
  recognises(head: Buffer): boolean;
  /** Yields small batches. Throws an `AfterlogError` if the rest cannot be read at all. */
  decode(bytes: AsyncIterable<Buffer>, options: DecodeOptions): AsyncIterable<Decoded>;
}
