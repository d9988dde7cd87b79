// Reads and compares the bytes of followed files.
import { type FileHandle, open } from 'node:fs/promises';
import type { Bytes } from '../../../formats/peek.js';
import { PIECE_BYTES } from '../../../formats/unwrap.js';
import type { FileProgress } from '../bookmark.js';
import { Fingerprint } from '../fingerprint.js';
import { withoutLeadingNuls } from '../line-reader.js';

export async function readAt(handle: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

export async function* contentOf(handle: FileHandle): Bytes {
  for (let position = 0; ; ) {
    const piece = await readAt(handle, position, PIECE_BYTES);
    if (piece.length === 0) return;
    position += piece.length;
    yield piece;
  }
}

export async function* afterLeadingNuls(content: Bytes): Bytes {
  let hasBegun = false;
  for await (const piece of content) {
    const text: Buffer = hasBegun ? piece : withoutLeadingNuls(piece);
    hasBegun ||= text.length > 0;
    if (hasBegun) yield text;
  }
}

export async function withFile<Result>(path: string, use: (handle: FileHandle) => Promise<Result>): Promise<Result> {
  const handle = await open(path);
  try {
    return await use(handle);
  } finally {
    await handle.close();
  }
}

/** Hashes as much of the content as `progress` covers. Undefined if it differs at one of the checkpoints. */
export async function hashAlong(content: Bytes, progress: FileProgress): Promise<Fingerprint | undefined> {
  const [end, digest] = progress.end;
  const fingerprint = new Fingerprint();
  for await (const piece of content) {
    fingerprint.update(piece.subarray(0, end - fingerprint.offset));
    const { checkpoints, offset } = fingerprint;
    if (checkpoints.at(-1)?.[1] !== progress.checkpoints[checkpoints.length - 1]?.[1]) return undefined;
    if (offset === end) return fingerprint.current[1] === digest ? fingerprint : undefined;
  }
  return fingerprint;
}

/** Whether `original` begins with the whole of `copy`. */
export async function isStartOf(original: FileHandle, copy: FileHandle): Promise<boolean> {
  let position = 0;
  for await (const piece of contentOf(copy)) {
    if (!piece.equals(await readAt(original, position, piece.length))) return false;
    position += piece.length;
  }
  return true;
}
