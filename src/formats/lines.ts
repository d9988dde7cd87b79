import { LIMITS } from '../common/limits.js';

const NEWLINE = 0x0a;
const NOTHING = Buffer.alloc(0);

/** Drops a BOM and a carriage return. A blank line becomes empty. */
export function cleanLine(line: string): string {
  return /\S/.test(line) ? line.slice(line.startsWith('\uFEFF') ? 1 : 0, line.endsWith('\r') ? -1 : undefined) : '';
}

export interface Split {
  /** The bytes that are done with: reading may resume after them. */
  consumed: Buffer;
  /** `undefined` stands for a line past the limit. */
  lines: (string | undefined)[];
}

/** Cuts bytes into lines at LF only, holding back an unfinished one. Pieces must be smaller than the line limit. */
export class LineSplitter {
  /** Inside a line past the limit, whose bytes are consumed as they come so that memory stays flat. */
  overlong: boolean;
  #pending: Buffer = NOTHING;

  constructor(overlong = false) {
    this.overlong = overlong;
  }

  get pending(): Buffer {
    return this.#pending;
  }

  push(piece: Buffer): Split {
    const bytes = this.#pending.length > 0 ? Buffer.concat([this.#pending, piece]) : piece;
    const firstBreak = bytes.indexOf(NEWLINE, this.#pending.length);
    const firstLength = firstBreak === -1 ? bytes.length : firstBreak;
    const firstIsOverlong = this.overlong || firstLength > LIMITS.lineBytes + '\r'.length;
    this.overlong = firstIsOverlong && firstBreak === -1;

    const end = this.overlong ? bytes.length : bytes.lastIndexOf(NEWLINE) + 1;
    this.#pending = bytes.subarray(end);
    const lines: Split['lines'] =
      firstBreak === -1
        ? []
        : bytes
            .toString('utf8', 0, end - 1)
            .split('\n')
            .map(cleanLine);
    if (firstIsOverlong && lines.length > 0) lines[0] = undefined;
    return { consumed: bytes.subarray(0, end), lines };
  }

  /** Call once the pending bytes have been taken as a last line. */
  dropPending(): void {
    this.#pending = NOTHING;
  }
}
