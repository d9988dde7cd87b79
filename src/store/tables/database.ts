import { closeSync, existsSync, openSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';
import { packagePath } from '../../common/package.js';

const MIGRATIONS = packagePath('migrations');

export type Durability = 'normal' | 'full';

function migrate(db: Database): void {
  const files = readdirSync(MIGRATIONS).sort();
  const version = pragmaNumber(db, 'user_version');
  if (version > files.length) {
    throw new AfterlogError(
      'newer_store',
      `${db.name} was written by a newer Afterlog (format ${version}; this one reads up to ${files.length}), so upgrade to open it.`,
    );
  }
  const tables = db.prepare('SELECT name FROM sqlite_schema').pluck().all();
  if (version === 0 ? tables.length > 0 : !tables.includes('bodies')) {
    throw new AfterlogError('storage_failed', `${db.name} is another program's database: choose another --data.`);
  }
  if (version === 0) db.pragma('auto_vacuum = INCREMENTAL');
  db.pragma('journal_mode = WAL');
  for (const file of files.slice(version)) {
    db.transaction(() => {
      db.exec(readFileSync(join(MIGRATIONS, file), 'utf8'));
      db.pragma(`user_version = ${Number.parseInt(file, 10)}`);
    })();
  }
  // The log keeps its `streamId` even if its first write-ahead log is lost.
  if (version === 0) db.pragma('wal_checkpoint');
}

function openFailure(error: unknown, path: string): AfterlogError {
  if (error instanceof AfterlogError) return error;
  if (codeOf(error)?.startsWith('SQLITE_BUSY')) {
    return new AfterlogError(
      'locked',
      `${path} is locked by another Afterlog: stop that one, or choose another --data.`,
    );
  }
  return new AfterlogError('storage_failed', `Cannot open ${path}: ${messageOf(error)}.`, { cause: error });
}

/**
 * Opens a data directory's only connection. Its exclusive lock also locks the directory, and is released even after
 * `kill -9`. With no other reader, nothing can stop the write-ahead log from being reset.
 */
export function openDatabase(path: string, durability: Durability, walBytes: number): Database {
  let db: Database | undefined;
  try {
    // Create the file here so that only its owner can read it. The write-ahead log inherits the mode.
    if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));
    db = new Sqlite(path, { timeout: 0 });
    db.pragma('locking_mode = EXCLUSIVE');
    migrate(db);
    db.exec('BEGIN EXCLUSIVE; COMMIT');
    // Otherwise the text of sealed raw rows would stay in freed pages, where a deletion cannot remove it.
    db.pragma('secure_delete = ON');
    // 4 MiB, a quarter of the default, because chunks have their own cache.
    db.pragma('cache_size = -4096');
    db.pragma(`synchronous = ${durability}`);
    db.pragma(`wal_autocheckpoint = ${Math.ceil(walBytes / pragmaNumber(db, 'page_size'))}`);
    db.pragma(`journal_size_limit = ${walBytes}`);
    return db;
  } catch (error) {
    db?.close();
    throw openFailure(error, path);
  }
}

function pragmaNumber(db: Database, name: string): number {
  return Number(db.pragma(name, { simple: true }));
}

/** Measures and reclaims the disk space that the database uses. */
export class Disk {
  readonly #db: Database;
  readonly #pageBytes: number;

  constructor(db: Database) {
    this.#db = db;
    this.#pageBytes = pragmaNumber(db, 'page_size');
  }

  get walPath(): string {
    return `${this.#db.name}-wal`;
  }

  get freeBytes(): number {
    return pragmaNumber(this.#db, 'freelist_count') * this.#pageBytes;
  }

  get usedBytes(): number {
    return pragmaNumber(this.#db, 'page_count') * this.#pageBytes - this.freeBytes;
  }

  get fileBytes(): number {
    const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    return sizeOf(this.#db.name) + sizeOf(this.walPath);
  }

  /** Gives free pages back to the system. The file shrinks at the next checkpoint. */
  release(bytes: number): void {
    this.#db.exec(`PRAGMA incremental_vacuum(${Math.ceil(bytes / this.#pageBytes)})`);
  }

  truncateWal(): void {
    this.#db.pragma('wal_checkpoint(TRUNCATE)');
  }
}
