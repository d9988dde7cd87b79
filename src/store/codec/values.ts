// Lists of any JSON values, and searching them for text without parsing them.
import { sumOf } from '../../common/collections.js';
import { foldCase } from '../../common/text.js';
import type { BlockContent, PackedValues, Spelling } from './layout.js';
import { packNumbers, unpackNumbers } from './numbers.js';

/** Shorter strings, such as actors' ids, cost more to convert than they save. */
const MIN_SPELT_LENGTH = 24;
const SAMPLE = 8;
const BASE64 = /^[\da-z+/=]*$/i;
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

const encodingOf = (spelling: Spelling) => (spelling === 'base64' ? spelling : 'hex');

function spell(bytes: Buffer, spelling: Spelling, start: number, end: number): string {
  const text = bytes.toString(encodingOf(spelling), start, end);
  return spelling === 'HEX' ? text.toUpperCase() : text;
}

/** Packets are stored as text in hex or base64. Their bytes are fewer, and compress better. */
function packBytes(values: unknown[], pieces: Uint8Array[]): PackedValues | undefined {
  if (!values.every((value) => typeof value === 'string')) return undefined;
  const sample = values.slice(0, SAMPLE).join('');
  if (sample.length < MIN_SPELT_LENGTH * SAMPLE || !BASE64.test(sample)) return undefined;
  const spelling = !HEX.test(sample) ? 'base64' : /[A-F]/.test(sample) ? 'HEX' : 'hex';
  const [bytes, lengths] = [Buffer.allocUnsafe(sumOf(values, ({ length }) => length)), new Float64Array(values.length)];
  let end = 0;
  for (const [index, text] of values.entries()) {
    const length = bytes.write(text, end, encodingOf(spelling));
    if (spell(bytes, spelling, end, end + length) !== text) return undefined;
    lengths[index] = length;
    end += length;
  }
  return { lengths: packNumbers(lengths, pieces), bytes: pieces.push(bytes.subarray(0, end)) - 1, spelling };
}

export function packValues(values: unknown[], pieces: Uint8Array[], isSealing: boolean): PackedValues {
  const bytes = packBytes(values, pieces);
  if (bytes) return bytes;
  const json = Buffer.from(JSON.stringify(values));
  return { json: pieces.push(json) - 1, letters: isSealing ? lettersIn(json) : undefined };
}

export function unpackValues(packed: PackedValues, content: BlockContent): unknown[] {
  if (Array.isArray(packed)) return packed;
  if ('json' in packed) return JSON.parse(content.piece(packed.json).toString());
  const bytes = content.piece(packed.bytes);
  let end = 0;
  return Array.from(unpackNumbers(packed.lengths, content), (length) => {
    end += length;
    return spell(bytes, packed.spelling, end - length, end);
  });
}

/** Returns false only if no string among the values contains `needle`, which has been through `foldCase`. */
export function mayHoldText(packed: PackedValues, content: BlockContent, needle: string): boolean {
  if (Array.isArray(packed)) return true;
  if ('bytes' in packed) return (packed.spelling === 'base64' ? BASE64 : HEX).test(needle);
  if ((lettersIn(Buffer.from(needle.replace(/[^ -~]/g, ''))) & ~(packed.letters ?? -1)) !== 0) return false;
  const escaped = JSON.stringify(needle).slice(1, -1);
  // The letter of an escape may compose with a mark after it, as \n does with a tilde.
  if (/\\\w|\p{M}/u.test(escaped)) return true;
  // Both small sigmas match, as an adjacent escape changes which one `toLowerCase` gives.
  const fold = (text: string) => foldCase(text).replaceAll('ς', 'σ');
  return fold(content.piece(packed.json).toString()).includes(fold(escaped));
}
