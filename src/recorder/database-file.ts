import { statSync } from 'node:fs';
import { join } from 'node:path';
import { DATABASE_FILE } from '../store/store.js';

function identityOf(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

/** Under any name. A process loses its lock on a file as soon as it closes a second handle to it. */
export function isDatabaseFile(dataDirectory: string, path: string): boolean {
  const identity = identityOf(path);
  const own = [DATABASE_FILE, `${DATABASE_FILE}-wal`].map((name) => identityOf(join(dataDirectory, name)));
  return identity !== undefined && own.includes(identity);
}
