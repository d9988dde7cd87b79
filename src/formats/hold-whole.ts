import { AfterlogError } from '../common/errors.js';
import type { Bytes } from './peek.js';

/** All the pieces of a document that must be checked whole. Past `maxBytes` it is refused with `refusal`. */
export async function holdWhole(bytes: Bytes, maxBytes: number, refusal: string): Promise<Buffer[]> {
  const pieces: Buffer[] = [];
  let length = 0;
  for await (const piece of bytes) {
    length += piece.length;
    if (length > maxBytes) throw new AfterlogError('limit_exceeded', refusal);
    pieces.push(piece);
  }
  return pieces;
}
