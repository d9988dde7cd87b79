import { AfterlogError } from '../common/errors.js';
import type { Data, EventInput } from '../events/event.js';
import type { PrivacyRule } from '../events/privacy.js';

export const malformedInput = (message: string) => new AfterlogError('malformed_input', message);

/** How a format file read one record. */
export interface RecordTrace {
  event: EventInput;
  /** The name of the rule that made the event. */
  rule?: string;
  /** The record's lines that no pattern matched. */
  unmatchedLines: string[];
}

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
  /** The `file` field of a text log's records, while several files are followed as one source. */
  fileLabel?(): string | undefined;
  /** When the file was last written, in Unix ms. No line that it held then can be later. */
  modifiedAt?: number;
  /** The current time while lines are decoded as they are written, and undefined while older ones are. */
  liveTime?(): number | undefined;
  /** The lines are a program's output, so one without a time takes the current time instead of waiting for the log's. */
  isPiped?: boolean;
  /** The time from the log's first line to its last, if `spanOf` has measured it. */
  spanMs?: number;
  /** For a dry run. */
  onRecord?(trace: RecordTrace): void;
}

export interface LineDecoder {
  /**
   * Decodes one line, given without its line break. A malformed line throws `malformed_input`, and the decoder stays
   * usable. `unterminated` marks a last line with no line break, which may be truncated.
   *
   * Where a record may span lines, its events are held back until the next record starts.
   */
  decode(line: string, unterminated?: boolean, lineNumber?: number): EventInput[];
  /** Whether a record is held back. */
  hasPending?(): boolean;
  /** Returns the events of the record that is held back. Lines that still continue it become an event of their own. */
  flush?(): EventInput[];
  /** Returns, once, the faults of records that were left out of lines that gave other events. */
  takeProblems?(): string[];
  /** The state that `createDecoder` needs to resume here, with any record held back. It is saved with every batch. */
  save?(): Data;
  /** The format that it reads now, and whose state it saves, if that can change. */
  formatName?(): string;
  /** Assumptions to report to the user, such as the year chosen for dates without one. */
  notes?(): string[];
}

/** A text log that is appended to line by line, and so can be followed while it is written. */
export interface LineFormat {
  name: string;
  /** Set if the events hold their lines already, in which case the reader does not add them for `keepRaw`. */
  keepsLines?: true;
  /** Set if the game ends every line, so that a followed log's last line is not whole until it has its line break. */
  endsEveryLine?: true;
  /** Set if the decoder is given blank lines too, as empty text. */
  wantsBlankLines?: true;
  /** Set if files that are no logs fit it too, as with plain text. A followed folder does not read such files unasked. */
  isFallback?: true;
  /** Set if it comes from a format file of ours, which a user's format file takes precedence over. */
  isShipped?: true;
  /** Set if each line is a JSON object. Such a format also reads an array of them. */
  readsJson?: true;
  /** The names of a format file's rules. */
  ruleNames?: string[];
  /** Whether one line is unmistakably of this format. */
  recognises(line: string): boolean;
  /** Whether a line can be read as this format. Only a format that may serve as a fallback has it. */
  accepts?(line: string): boolean;
  /** Whether it can make events that the rule hides. Without this method, assume so. */
  mayHide?(rule: PrivacyRule): boolean;
  /**
   * Measures `spanMs` from the lines of a whole log, given a piece at a time. It stops early, with undefined, if the log
   * states its times fully.
   */
  spanOf?(pieces: AsyncIterable<string[]>, options: DecodeOptions): Promise<number | undefined>;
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
  ruleNames?: string[];
  mayHide?: LineFormat['mayHide'];
  /** `head` is the start of the decompressed content: usually 64 KiB, and at least 16 bytes if there are that many. */
  recognises(head: Buffer): boolean;
  /** Yields small batches. Throws an `AfterlogError` if the rest cannot be read at all. */
  decode(bytes: AsyncIterable<Buffer>, options: DecodeOptions): AsyncIterable<DecodedEvents>;
}
