import { statSync } from 'node:fs';
import { mkdir, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { AfterlogError, messageOf } from '../common/errors.js';
import { DATABASE_FILE } from '../store/store.js';
import type { Verification } from '../store/upkeep/verify.js';
import type { Dependencies } from './dependencies.js';
import type { Reviews } from './fights/reviews.js';
import type { TokenHistory } from './token-history.js';
import { copyUserFiles } from './user-files.js';

/** Maintenance of the data directory, for the owner. */
export class Upkeep {
  readonly #deps: Dependencies;
  readonly #tokens: TokenHistory;
  readonly #reviews: Reviews;

  constructor(deps: Dependencies, tokens: TokenHistory, reviews: Reviews) {
    this.#deps = deps;
    this.#tokens = tokens;
    this.#reviews = reviews;
  }

  /** Seals all that is committed, reviews finished pulls and applies retention now, instead of in the background. */
  settle(): Promise<void> {
    return this.#reviews.settle();
  }

  verify(): Promise<Verification> {
    return this.#deps.store.verify();
  }

  async backup(directory: string): Promise<{ directory: string; bytes: number }> {
    const { store, configuration } = this.#deps;
    try {
      await mkdir(directory, { recursive: true, mode: 0o700 });
      if ((await readdir(directory)).length > 0) throw new Error('it is not empty, so choose a new folder');
      await store.backup(directory);
      this.#tokens.saveIn(directory);
      copyUserFiles(configuration, directory);
      return { directory, bytes: (await stat(join(directory, DATABASE_FILE))).size };
    } catch (error) {
      throw new AfterlogError('invalid_argument', `Cannot back up to ${directory}: ${messageOf(error)}.`);
    }
  }
}

function identityOf(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

/** Also detects links. Never open these files a second time: closing that handle would release SQLite's lock. */
export function isDatabaseFile(dataDirectory: string, path: string): boolean {
  const identity = identityOf(path);
  const own = [DATABASE_FILE, `${DATABASE_FILE}-wal`].map((name) => identityOf(join(dataDirectory, name)));
  return identity !== undefined && own.includes(identity);
}
