// Lists of any JSON values, and searching them for text without parsing them.
import { foldCase } from '../../common/text.js';
import type { BlockContent, PackedValues } from './layout.js';
import { packNumbers, unpackNumbers } from './numbers.js';

/** Shorter strings, such as actors' ids, cost more to convert than they save. */
const MIN_HEX_LENGTH = 16;
const HEX = /^[\da-f]*$/i;

/** A bit for each letter in either case, one for the digits and one for a space. Beyond ASCII, any letter may hide. */
const LETTER_BITS = Int32Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte).toLowerCase().replace(/\d/, '0');
  const place = 'abcdefghijklmnopqrstuvwxyz0 '.indexOf(character);
  return byte > 127 ? -1 : place < 0 ? 0 : 1 << place;
});

function lettersIn(bytes: Uint8Array): number {
  let letters = 0;
  for (let index = 0; index < bytes.length; index++) letters |= LETTER_BITS[bytes[index] ?? 0] ?? 0;
  return letters;
}

function packHex(values: unknown[], pieces: Uint8Array[]): PackedValues | undefined {
  const [first] = values;
  if (typeof first !== 'string' || !HEX.test(first.slice(0, MIN_HEX_LENGTH))) return undefined;
  if (!values.every((value) => typeof value === 'string')) return undefined;
  const text = values.join('');
  if (text.length < MIN_HEX_LENGTH * values.length) return undefined;
  const bytes = Buffer.from(text, 'hex');
  const lower = bytes.toString('hex');
  if (lower !== text && lower.toUpperCase() !== text) return undefined;
  const lengths = packNumbers(
    Float64Array.from(values, ({ length }) => length),
    pieces,
  );
  return { hex: pieces.push(bytes) - 1, upper: lower !== text, lengths };
}

export function packValues(values: unknown[], pieces: Uint8Array[], isSealing: boolean): PackedValues {
  const hex = packHex(values, pieces);
  if (hex) return hex;
  const json = Buffer.from(JSON.stringify(values));
  return { json: pieces.push(json) - 1, letters: isSealing ? lettersIn(json) : undefined };
}

export function unpackValues(packed: PackedValues, content: BlockContent): unknown[] {
  if (Array.isArray(packed)) return packed;
  if ('json' in packed) return JSON.parse(content.piece(packed.json).toString());
  const lower = content.piece(packed.hex).toString('hex');
  const text = packed.upper ? lower.toUpperCase() : lower;
  let end = 0;
  return Array.from(unpackNumbers(packed.lengths, content), (length) => {
    end += length;
    return text.slice(end - length, end);
  });
}

/** Returns false only if no string among the values contains `needle`, which has been through `foldCase`. */
export function mayHoldText(packed: PackedValues, content: BlockContent, needle: string): boolean {
  if (Array.isArray(packed)) return true;
  if ('hex' in packed) return HEX.test(needle);
  if ((lettersIn(Buffer.from(needle.replace(/[^ -~]/g, ''))) & ~(packed.letters ?? -1)) !== 0) return false;
  const escaped = JSON.stringify(needle).slice(1, -1);
  // The letter of an escape may compose with a mark after it, as \n does with a tilde.
  if (/\\\w|\p{M}/u.test(escaped)) return true;
  // Both small sigmas match, as an adjacent escape changes which one `toLowerCase` gives.
  const fold = (text: string) => foldCase(text).replaceAll('ς', 'σ');
  return fold(content.piece(packed.json).toString()).includes(fold(escaped));
}
