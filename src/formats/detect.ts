import { AfterlogError } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import type { LineFormat, StreamFormat } from './format.js';
import { LINE_FORMATS, STREAM_FORMATS } from './formats.js';
import { cleanLine } from './lines.js';

export type Format = LineFormat | StreamFormat;

/** Enough to hold a line of the maximum length even if an overlong line comes first. */
const DETECTION_BYTES = 2 * LIMITS.lineBytes;
const STREAM_HEAD_BYTES = 16;
const LINES_TRIED = 200;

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

/** The formats that a file may be in: those built in, and those that format files define. */
export class FormatDetector {
  /** Each format file that could not be loaded, with its fault. */
  readonly problems: string[];
  readonly #lineFormats: LineFormat[];
  readonly #chosen: Format | undefined;

  /** `name` chooses a format by hand, and throws `unknown_format` if there is none of that name. */
  constructor(defined: LineFormat[] = [], problems: string[] = [], name?: string) {
    this.problems = problems;
    this.#lineFormats = [...LINE_FORMATS, ...defined];
    this.#chosen = [...this.#lineFormats, ...STREAM_FORMATS].find((format) => format.name === name);
    if (name !== undefined && !this.#chosen) throw this.unknownFormat(Buffer.alloc(0));
  }

  /**
   * Detects the format from the start of the content, tolerating a few bad lines at the top. Any text gets a format,
   * if only one that `isFallback`. Undefined means that the content is not text, or that no line is complete yet.
   */
  detect(head: Buffer, ended: boolean): Format | undefined {
    if (this.#chosen) return this.#chosen;
    const stream =
      (ended || head.length >= STREAM_HEAD_BYTES) && STREAM_FORMATS.find((format) => format.recognises(head));
    if (stream) return stream;
    for (const line of firstLines(head, ended)) {
      const format = this.#lineFormats.find((candidate) => candidate.recognises(line));
      // A log whose lines end in CR alone would be read as a single line, so reject it.
      if (format) return line.split('\r').filter(format.recognises).length > 1 ? undefined : format;
    }
    return undefined;
  }

  /** Whether more of the content is not worth waiting for. */
  readonly isEnough = (head: Buffer): boolean =>
    head.length >= DETECTION_BYTES || this.detect(head, false) !== undefined;

  /** The error for content in which `detect` finds no format. It names the cause, such as UTF-16. */
  unknownFormat(_head: Buffer): AfterlogError {
    return unknownFormat();
  }
}

export const detectFormat = (head: Buffer, ended: boolean) => new FormatDetector().detect(head, ended);

export const isEnoughToDetect = (head: Buffer) =>
  head.length >= DETECTION_BYTES || detectFormat(head, false) !== undefined;

export function unknownFormat(): AfterlogError {
  const names = [...LINE_FORMATS, ...STREAM_FORMATS].map(({ name }) => name).join(', ');
  return new AfterlogError(
    'unknown_format',
    `The format is unknown: Afterlog reads ${names}. Text must be UTF-8, with lines that end in LF or CRLF. ` +
      'NDJSON has a JSON object with a "type" on each line, and no array around them.',
  );
}
