import { AfterlogError, quote } from '../common/errors.js';
import { parseHex } from '../events/packet.js';

/** Compiles hex such as `4A 11 ?? 00` (`??` is any byte) to a search for the first match's offset, or -1. */
export function bytePattern(pattern: string): (bytes: Buffer) => number {
  const runs: { at: number; bytes: Buffer }[] = [];
  let length = -1;
  for (const hex of pattern.split('??')) {
    const bytes = parseHex(hex);
    if (!bytes) throw invalid(pattern);
    if (bytes.length > 0) runs.push({ at: length + 1, bytes });
    length += 1 + bytes.length;
  }
  const [anchor] = runs.toSorted((a, b) => b.bytes.length - a.bytes.length);
  if (!anchor) throw invalid(pattern);
  return (bytes) => {
    for (let hit = bytes.indexOf(anchor.bytes, anchor.at); hit >= 0; hit = bytes.indexOf(anchor.bytes, hit + 1)) {
      const start = hit - anchor.at;
      if (start + length > bytes.length) break;
      if (runs.every((run) => run.bytes.compare(bytes, start + run.at, start + run.at + run.bytes.length) === 0))
        return start;
    }
    return -1;
  };
}

const invalid = (pattern: string) =>
  new AfterlogError(
    'invalid_argument',
    `A pattern is hex bytes, with ?? for any byte, as in "4A 11 ?? 00"; not ${quote(pattern)}.`,
  );
