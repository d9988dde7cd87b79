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

/** Detects the format from the start of the content, tolerating a few bad lines at the top. */
export function detectFormat(head: Buffer, ended: boolean): Format | undefined {
  const stream =
    (ended || head.length >= STREAM_HEAD_BYTES) && STREAM_FORMATS.find((format) => format.recognises(head));
  if (stream) return stream;
  const lines = head.toString().split('\n');
  if (!ended) lines.pop();
  for (const line of lines.map(cleanLine).filter(Boolean).slice(0, LINES_TRIED)) {
    const format = LINE_FORMATS.find((candidate) => candidate.recognises(line));
    // A log whose lines end in CR alone would be read as a single line, so reject it.
    if (format) return line.split('\r').filter(format.recognises).length > 1 ? undefined : format;
  }
  return undefined;
}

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
