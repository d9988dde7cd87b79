// Finds where a log went when it was rotated.
import { parse } from 'node:path';
import { unwrap } from '../../../formats/unwrap.js';
import type { FileProgress } from '../bookmark.js';
import { contentOf, hashAlong, withFile } from './content.js';
import type { ListedFile } from './listing.js';

const COMPRESSED_NAME = /\.(gz|zst)$/i;
/** A log's continuation is among the last files written, and an archive of old logs may be large. */
const SIBLINGS_TRIED = 64;

export const hasCompressedName = ({ name }: ListedFile) => COMPRESSED_NAME.test(name);

/** `Player.log` becomes `Player-prev.log`, and `game.log` becomes `game.log.1`. */
export const isNamedAfter = (name: string, file: ListedFile) => parse(file.name).base.startsWith(parse(name).name);

export interface Copy {
  file: ListedFile;
  /** It holds all that was read, and perhaps more. Otherwise it was made before the last lines were written. */
  isComplete: boolean;
}

/** Finds a copy, compressed or not, of the log that was read as `name`. */
export async function findCopy(
  name: string,
  progress: FileProgress,
  siblings: ListedFile[],
): Promise<Copy | undefined> {
  if (progress.end[0] === 0) return undefined;
  const related = siblings.filter((file) => isNamedAfter(name, file) || hasCompressedName(file));
  let partial: Copy | undefined;
  for (const file of related.slice(-SIBLINGS_TRIED).reverse()) {
    const hashing = withFile(file.path, (handle) => hashAlong(unwrap(contentOf(handle)), progress));
    const fingerprint = await hashing.catch(() => undefined);
    if (fingerprint?.offset === progress.end[0]) return { file, isComplete: true };
    if (fingerprint?.checkpoints[0] && file.name !== name) partial ??= { file, isComplete: false };
  }
  return partial;
}

const nameShape = (name: string) => name.replace(COMPRESSED_NAME, '').replace(/\d+/g, '0');

/**
 * The logs that were rotated after `rotated`: their names differ from its name only in numbers. If that is also true of
 * the name under which it was written, such files may as well be other live logs, and none is returned.
 */
export function laterRotations(rotated: ListedFile, siblings: ListedFile[], liveName = ''): ListedFile[] {
  const shape = nameShape(rotated.name);
  if (shape === nameShape(liveName)) return [];
  return siblings.filter(({ name, modifiedAt }) => modifiedAt >= rotated.modifiedAt && nameShape(name) === shape);
}
