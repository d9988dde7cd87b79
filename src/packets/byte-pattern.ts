import { AfterlogError, quote } from '../common/errors.js';
import { parseHex } from '../events/packet.js';

/** Finds hex such as `4A 11 ?? 00`, where `??` is any byte. Gives the offset of the first match, or -1. */
export function bytePattern(pattern: string): (bytes: Buffer) => number {
  const parts: { at: number; bytes: Buffer }[] = [];
  let length = -1;
  for (const hex of pattern.split('??')) {
    const bytes = parseHex(hex);
    if (!bytes) throw invalid(pattern);
    if (bytes.length > 0) parts.push({ at: length + 1, bytes });
    length += 1 + bytes.length;
  }
  const [anchor] = parts.toSorted((a, b) => b.bytes.length - a.bytes.length);
  if (!anchor) throw invalid(pattern);
  return (bytes) => {
    for (let hit = bytes.indexOf(anchor.bytes, anchor.at); hit >= 0; hit = bytes.indexOf(anchor.bytes, hit + 1)) {
      const start = hit - anchor.at;
      if (start + length > bytes.length) break;
      if (parts.every((part) => part.bytes.compare(bytes, start + part.at, start + part.at + part.bytes.length) === 0))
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
