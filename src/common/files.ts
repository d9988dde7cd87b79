import { randomBytes } from 'node:crypto';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { codeOf, messageOf } from './errors.js';

// Windows refuses to replace or delete a file that another program has open, and virus scanners, search indexers and
// sync clients open every new file for a moment. So every rename and delete goes through here, and is retried.

const IN_USE_CODES = ['EPERM', 'EACCES', 'EBUSY', 'ENOTEMPTY'];
/** About three seconds in all. */
const PAUSES_MS = [10, 20, 50, 100, 200, 400, 700, 700, 700];

/** How long to pause after a failed attempt. Throws if there is to be no other. */
function pauseAfter(error: unknown, attempt: number): number {
  if (process.platform !== 'win32' || !IN_USE_CODES.includes(codeOf(error) ?? '')) throw error;
  const pauseMs = PAUSES_MS[attempt];
  if (pauseMs !== undefined) return pauseMs;
  throw new Error(`The file is open in another program, or read-only (${messageOf(error)})`, { cause: error });
}

async function retryWhileInUse(change: () => Promise<void>): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await change();
    } catch (error) {
      await setTimeout(pauseAfter(error, attempt));
    }
  }
}

function retryWhileInUseSync(change: () => void): void {
  for (let attempt = 0; ; attempt++) {
    try {
      change();
      return;
    } catch (error) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseAfter(error, attempt));
    }
  }
}

/** The path need not exist. A folder needs `recursive`. */
export const remove = (path: string, { recursive = false } = {}) =>
  retryWhileInUse(() => rm(path, { recursive, force: true }));

export const removeSync = (path: string, { recursive = false } = {}) =>
  retryWhileInUseSync(() => rmSync(path, { recursive, force: true }));

const partialOf = (path: string) => `${path}.${randomBytes(4).toString('hex')}.part`;

/** Has `write` fill a file beside `path`, then renames it. A failure leaves no partial file, and keeps an existing one. */
export async function replaceFile(path: string, write: (partial: string) => Promise<void>): Promise<void> {
  const partial = partialOf(path);
  try {
    await write(partial);
    await retryWhileInUse(() => rename(partial, path));
  } catch (error) {
    await remove(partial).catch(() => {});
    throw error;
  }
}

export function replaceFileSync(path: string, write: (partial: string) => void): void {
  const partial = partialOf(path);
  try {
    write(partial);
    retryWhileInUseSync(() => renameSync(partial, path));
  } finally {
    removeSync(partial);
  }
}

/** The entries of a folder. One that is missing or protected has none. */
export function entriesOf(folder: string): { name: string; path: string }[] {
  try {
    return readdirSync(folder).map((name) => ({ name, path: join(folder, name) }));
  } catch {
    return [];
  }
}
