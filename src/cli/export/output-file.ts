import { createWriteStream } from 'node:fs';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { AfterlogError, messageOf } from '../../common/errors.js';

type Content = AsyncIterable<string | Uint8Array>;

const writeTo = (path: string, content: Content, signal: AbortSignal) =>
  pipeline(content, createWriteStream(path, { mode: 0o600 }), { signal });

/** Under a temporary name first, so that a failure never leaves half a file or costs an earlier one. */
async function replace(path: string, content: Content, signal: AbortSignal): Promise<void> {
  const partial = `${path}.${process.pid}.part`;
  try {
    await writeTo(partial, content, signal);
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

/** A link, a pipe or a device is written through, and stays what it is. */
export async function writeOutputFile(path: string, content: Content, stop: AbortSignal): Promise<void> {
  try {
    const existing = await stat(path).catch(() => undefined);
    if (existing && !existing.isFile()) await writeTo(path, content, stop);
    else await replace(existing ? await realpath(path) : path, content, stop);
  } catch (error) {
    if (stop.aborted) throw new AfterlogError('cancelled', `Interrupted, so ${path} was not written.`);
    if (error instanceof AfterlogError) throw error;
    throw new AfterlogError('storage_failed', `Cannot write ${path}: ${messageOf(error)}.`);
  }
}
