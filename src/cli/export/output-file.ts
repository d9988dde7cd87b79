import { createWriteStream } from 'node:fs';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';

type Content = AsyncIterable<string | Uint8Array>;

const writeTo = (path: string, content: Content, signal: AbortSignal) =>
  pipeline(content, createWriteStream(path, { mode: 0o600 }), { signal });

/** Writes to a temporary file first, so that a failure leaves no partial file and keeps an existing one. */
async function replace(path: string, content: Content, signal: AbortSignal): Promise<void> {
  const partial = `${path}.${process.pid}.part`;
  try {
    await writeTo(partial, content, signal);
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

/** A symbolic link, pipe or device is written to, not replaced. */
export async function writeOutputFile(path: string, content: Content, stop: AbortSignal): Promise<void> {
  try {
    const existing = await stat(path).catch(() => undefined);
    if (existing && !existing.isFile()) await writeTo(path, content, stop);
    else await replace(existing ? await realpath(path) : path, content, stop);
  } catch (error) {
    if (stop.aborted) throw new AfterlogError('cancelled', `Interrupted, so ${path} was not written.`);
    if (error instanceof AfterlogError) throw error;
    const cause = codeOf(error) === 'ENOENT' ? 'its folder does not exist' : messageOf(error);
    throw new AfterlogError('storage_failed', `Cannot write ${path}: ${cause}.`);
  }
}
