import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { removeSync } from '../common/files.js';

const address = z.object({ url: z.url(), pid: z.int(), ownerToken: z.string(), token: z.string().optional() });

/**
 * The content of recorder.json, which tells commands how to reach the recorder that holds a data directory. The file
 * contains the owner's token, so anyone who can read it is the owner.
 */
export type Address = z.output<typeof address>;

const pathIn = (dataDirectory: string) => join(dataDirectory, 'recorder.json');
/** An empty file that exists from `afterlog stop` until the next start, so that no bridge undoes the stop. */
const stopRequestIn = (dataDirectory: string) => join(dataDirectory, 'stop-requested');

export function writeAddress(dataDirectory: string, content: Address): void {
  removeAddress(dataDirectory);
  removeSync(stopRequestIn(dataDirectory));
  writeFileSync(pathIn(dataDirectory), JSON.stringify(content), { mode: 0o600 });
}

export function removeAddress(dataDirectory: string): void {
  removeSync(pathIn(dataDirectory));
}

/**
 * Returns undefined if the file is missing or half written. A crash leaves a stale file behind, so trust the result
 * only while a recorder holds the data directory's lock.
 */
export function readAddress(dataDirectory: string): Address | undefined {
  try {
    return address.parse(JSON.parse(readFileSync(pathIn(dataDirectory), 'utf8')));
  } catch {
    return undefined;
  }
}

export function noteStopRequest(dataDirectory: string): void {
  try {
    writeFileSync(stopRequestIn(dataDirectory), '', { mode: 0o600 });
  } catch {
    // A missing directory or a full disk must not keep a recorder from being stopped.
  }
}

/** When `afterlog stop` last ran. Returns undefined if a recorder has started since. */
export const lastStopRequest = (dataDirectory: string) =>
  statSync(stopRequestIn(dataDirectory), { throwIfNoEntry: false })?.mtimeMs;
