import { LIMITS } from '../common/limits.js';

const NEWLINE = 0x0a;
const EMPTY = Buffer.alloc(0);

/** Drops a BOM and a carriage return. A blank line becomes empty. */
export function cleanLine(line: string): string {
  return /\S/.test(line) ? line.slice(line.startsWith('\uFEFF') ? 1 : 0, line.endsWith('\r') ? -1 : undefined) : '';
}

export interface SplitResult {
  /** The bytes that have been fully processed. Reading can resume after them. */
  consumed: Buffer;
  /** A line over the length limit is `undefined`. */
  lines: (string | undefined)[];
}

/** Splits bytes into lines at LF, holding back an unfinished line. Each piece must be smaller than the line limit. */
export class LineSplitter {
  /** True while inside a line over the limit. Its bytes are discarded as they arrive, to bound memory. */
  overlong: boolean;
  #pending: Buffer = EMPTY;

  constructor(overlong = false) {
    this.overlong = overlong;
  }

  get pending(): Buffer {
    return this.#pending;
  }

  push(piece: Buffer): SplitResult {
    const bytes = this.#pending.length > 0 ? Buffer.concat([this.#pending, piece]) : piece;
    const firstBreak = bytes.indexOf(NEWLINE, this.#pending.length);
    const firstLength = firstBreak === -1 ? bytes.length : firstBreak;
    const firstIsOverlong = this.overlong || firstLength > LIMITS.lineBytes + '\r'.length;
    this.overlong = firstIsOverlong && firstBreak === -1;

    const end = this.overlong ? bytes.length : bytes.lastIndexOf(NEWLINE) + 1;
    this.#pending = bytes.subarray(end);
    const texts = firstBreak === -1 ? [] : bytes.toString('utf8', 0, end - 1).split('\n');
    const lines: SplitResult['lines'] = texts.map(cleanLine);
    if (firstIsOverlong && lines.length > 0) lines[0] = undefined;
    return { consumed: bytes.subarray(0, end), lines };
  }

  /** Call this after decoding the pending bytes as the last line. */
  dropPending(): void {
    this.#pending = EMPTY;
  }
}
