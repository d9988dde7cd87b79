import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';

const address = z.object({ url: z.url(), pid: z.int(), ownerToken: z.string(), token: z.string().optional() });

/** How a command finds the recorder that holds a data directory. Whoever can read it is the owner. */
export type Address = z.output<typeof address>;

const pathIn = (dataDirectory: string) => join(dataDirectory, 'recorder.json');

export function writeAddress(dataDirectory: string, content: Address): void {
  removeAddress(dataDirectory);
  writeFileSync(pathIn(dataDirectory), JSON.stringify(content), { mode: 0o600 });
}

export function removeAddress(dataDirectory: string): void {
  rmSync(pathIn(dataDirectory), { force: true });
}

/** Undefined if the file is missing or half written. After a crash it is stale, so trust it only while the lock is held. */
export function readAddress(dataDirectory: string): Address | undefined {
  try {
    return address.parse(JSON.parse(readFileSync(pathIn(dataDirectory), 'utf8')));
  } catch {
    return undefined;
  }
}
