import { AfterlogError, quote } from '../common/errors.js';
import { KiB, LIMITS } from '../common/limits.js';
import type { LineFormat, StreamFormat } from './format.js';
import { LINE_FORMATS, STREAM_FORMATS } from './formats.js';
import { firstJsonValue, jsonDocument } from './json-document.js';
import { cleanLine } from './lines.js';
import { isTypedLog, ndjson } from './ndjson/ndjson.js';
import { whyNotText } from './not-text.js';
import { LINES_TRIED, provisional } from './provisional.js';

export type Format = LineFormat | StreamFormat;

/** The formats that format files define. */
export interface DefinedFormats {
  /** In the order in which they are tried. */
  formats: LineFormat[];
  /** Each file that could not be loaded, with its fault. */
  problems: string[];
}

/** Enough to hold a line of the maximum length even if an overlong line comes first. */
const DETECTION_BYTES = 2 * LIMITS.lineBytes;
const STREAM_HEAD_BYTES = 16;
const DOCUMENT_HEAD_BYTES = 64 * KiB;
/** So many bad lines do not count against NDJSON, however few its events are. */
const BAD_LINES_TOLERATED = 5;

export const isLineFormat = (format: Format): format is LineFormat => 'createDecoder' in format;

/** Decodes no more than it returns, because this runs again for each piece that is added to the head. */
function firstLines(head: Buffer, ended: boolean): string[] {
  const lines: string[] = [];
  for (let start = 0; start < head.length && lines.length < LINES_TRIED; ) {
    const newline = head.indexOf(0x0a, start);
    if (newline < 0 && !ended) break;
    const end = newline < 0 ? head.length : newline;
    const line = cleanLine(head.toString('utf8', start, end));
    if (line) lines.push(line);
    start = end + 1;
  }
  return lines;
}

/** A log may print a line of JSON that happens to be a valid event. */
function isMostlyEvents(lines: string[]): boolean {
  const events = lines.filter(ndjson.recognises).length;
  return lines.length - events <= Math.max(events, BAD_LINES_TOLERATED) && !isTypedLog(lines);
}

/** Finds which format a file is in, among those built in and those that format files define. */
export class FormatDetector {
  readonly problems: string[];
  readonly #defined: DefinedFormats;
  readonly #lineFormats: LineFormat[];
  readonly #chosen: Format | undefined;

  /** `chosen` overrides detection. Throws `unknown_format` for a name that no format has. */
  constructor(defined: DefinedFormats, chosen?: string | LineFormat) {
    this.problems = defined.problems;
    this.#defined = defined;
    this.#lineFormats = [...LINE_FORMATS, ...defined.formats];
    this.#chosen = typeof chosen === 'string' ? this.#named(chosen) : chosen;
  }

  /** The same formats, with none chosen by hand. */
  get automatic(): FormatDetector {
    return new FormatDetector(this.#defined);
  }

  /**
   * Detects the format from the start of the content, tolerating a few bad lines at the top. Any text gets a format,
   * if only one that `isFallback`. Undefined means that the content is not text, or that no line is complete yet.
   */
  detect(head: Buffer, ended: boolean): Format | undefined {
    const chosen = this.#chosen;
    if (chosen && !isLineFormat(chosen)) return chosen;
    const stream =
      (ended || head.length >= STREAM_HEAD_BYTES) && STREAM_FORMATS.find((format) => format.recognises(head));
    if (stream && !chosen) return stream;

    const lines = firstLines(head, ended);
    const recognised = chosen ?? this.#recognise(lines);
    // The built-in formats are unmistakable, so they are read even where damage has made a file look binary.
    const isCertain = !chosen && recognised && LINE_FORMATS.includes(recognised) && !lines[0]?.includes('\r');
    if (!isCertain && whyNotText(head, ended)) return undefined;
    const document = (!chosen || chosen.readsJson) && this.#documentFormat(head, chosen);
    if (document) return document;
    return lines.length > 0 ? (recognised ?? this.#fallback(lines)) : undefined;
  }

  get names(): string[] {
    return [...this.#lineFormats, ...STREAM_FORMATS].map(({ name }) => name);
  }

  lineFormat(name: string): LineFormat | undefined {
    return this.#lineFormats.find((format) => format.name === name);
  }

  /** Whether more of the content is not worth waiting for. */
  readonly isEnough = (head: Buffer): boolean => {
    if (head.length >= DETECTION_BYTES) return true;
    const format = this.detect(head, false);
    if (!format) return head.length >= DOCUMENT_HEAD_BYTES && whyNotText(head, false) !== undefined;
    if (!format.isFallback) return true;
    return (
      head.length >= DOCUMENT_HEAD_BYTES && (!isLineFormat(format) || firstLines(head, false).length >= LINES_TRIED)
    );
  };

  /** The error for content in which `detect` finds no format. It names the cause, such as UTF-16. */
  unknownFormat(head: Buffer): AfterlogError {
    const reason = whyNotText(head, true) ?? 'The format is unknown: the first line is over the limit of 1 MiB.';
    return new AfterlogError('unknown_format', reason);
  }

  #named(name: string): Format {
    const formats = [...this.#lineFormats, ...STREAM_FORMATS];
    const format = formats.find((candidate) => candidate.name === name.trim().toLowerCase());
    if (format) return format;
    const message = [`There is no format ${quote(name)}. There are: ${this.names.join(', ')}.`, ...this.problems].join(
      ' ',
    );
    throw new AfterlogError('unknown_format', message);
  }

  /** The format of the earliest line that any format recognises. */
  #recognise(lines: string[]): LineFormat | undefined {
    let formats = this.#lineFormats;
    for (const line of lines) {
      let format = formats.find((candidate) => candidate.recognises(line));
      if (format === ndjson && !isMostlyEvents(lines)) {
        formats = formats.filter((candidate) => candidate !== ndjson);
        format = formats.find((candidate) => candidate.recognises(line));
      }
      if (format) return format.isShipped ? (this.#ownFormatFor(lines, format) ?? format) : format;
    }
    return undefined;
  }

  /** A user's format for one game beats the shipped format of its engine, though that may know an earlier line. */
  #ownFormatFor(lines: string[], shipped: LineFormat): LineFormat | undefined {
    const known = (format: LineFormat) => lines.filter(format.recognises).length;
    return this.#defined.formats.find((format) => !format.isShipped && 2 * known(format) >= known(shipped));
  }

  #fallback(lines: string[]): LineFormat | undefined {
    const fits = (format: LineFormat) => 2 * lines.filter((line) => format.accepts?.(line)).length >= lines.length;
    const format = this.#lineFormats.find(fits);
    const others = this.#lineFormats.filter((other) => other !== format && other !== ndjson);
    return format && provisional(format, others);
  }

  #documentFormat(head: Buffer, chosen: LineFormat | undefined): StreamFormat | undefined {
    const value = firstJsonValue(head);
    if (value === undefined) return undefined;
    const readers = this.#lineFormats.filter((format) => format.readsJson);
    const format =
      chosen ?? readers.find((reader) => reader.recognises(value)) ?? readers.find(({ name }) => name === 'json');
    // Settings and saves are JSON documents too.
    return format && { ...jsonDocument(format), isFallback: chosen ? undefined : true };
  }
}

export const BUILT_IN = new FormatDetector({ formats: [], problems: [] });
