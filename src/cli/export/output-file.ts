import { createWriteStream } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';
import { replaceFile } from '../../common/files.js';

type Content = AsyncIterable<string | Uint8Array>;

const writeTo = (path: string, content: Content, signal: AbortSignal) =>
  pipeline(content, createWriteStream(path, { mode: 0o600 }), { signal });

/** A symbolic link, pipe or device is written to, not replaced. */
export async function writeOutputFile(path: string, content: Content, stop: AbortSignal): Promise<void> {
  try {
    const existing = await stat(path).catch(() => undefined);
    if (existing && !existing.isFile()) await writeTo(path, content, stop);
    else await replaceFile(existing ? await realpath(path) : path, (partial) => writeTo(partial, content, stop));
  } catch (error) {
    if (stop.aborted) throw new AfterlogError('cancelled', `Interrupted, so ${path} was not written.`);
    if (error instanceof AfterlogError) throw error;
    const cause = codeOf(error) === 'ENOENT' ? 'its folder does not exist' : messageOf(error);
    throw new AfterlogError('storage_failed', `Cannot write ${path}: ${cause}.`);
  }
}
