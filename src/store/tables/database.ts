import { accessSync, closeSync, constants, existsSync, openSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { AfterlogError, codeOf, HOW_TO_RESCUE, isDatabaseDamage, messageOf } from '../../common/errors.js';
import { packagePath } from '../../common/package.js';
import { STOP_FILE } from './stop-file.js';

const MIGRATIONS = packagePath('migrations');

export type Durability = 'normal' | 'full';

const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export function checkFormat(path: string, version: number): void {
  const known = readdirSync(MIGRATIONS).length;
  if (version <= known) return;
  throw new AfterlogError(
    'newer_store',
    `${path} was written by a newer Afterlog (format ${version}; this one reads up to ${known}), so upgrade to open it.`,
  );
}

/** Whether a database, and the folder that must hold its write-ahead log, may be written. */
export function isWritable(path: string): boolean {
  try {
    for (const needed of [dirname(path), path, `${path}-wal`].filter(existsSync)) accessSync(needed, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** SQLite takes an empty file for a new database. It is one only if its creation was killed before anything was stored. */
function checkNotEmptied(path: string): void {
  const wasUsed = existsSync(join(dirname(path), STOP_FILE)) || sizeOf(`${path}-wal`) > 0;
  if (!wasUsed || sizeOf(path) > 0) return;
  const remedy = 'Restore a backup, try afterlog rescue FOLDER, or delete the file to start a new log.';
  throw new AfterlogError('corrupt_data', `${path} is empty (0 bytes), but this directory has been used. ${remedy}`);
}

function migrate(db: Database): void {
  const files = readdirSync(MIGRATIONS).sort();
  const version = pragmaNumber(db, 'user_version');
  checkFormat(db.name, version);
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
  if (isDatabaseDamage(error)) {
    return new AfterlogError('corrupt_data', `${path} is damaged (${messageOf(error)}). ${HOW_TO_RESCUE}`);
  }
  if (!isWritable(path)) {
    const remedy = 'Make it writable, or copy it elsewhere. afterlog export, verify and rescue can read it as it is.';
    return new AfterlogError('storage_failed', `${dirname(path)} or its database is read-only. ${remedy}`);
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
    else checkNotEmptied(path);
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
  readonly pageBytes: number;

  constructor(db: Database) {
    this.#db = db;
    this.pageBytes = pragmaNumber(db, 'page_size');
  }

  get walPath(): string {
    return `${this.#db.name}-wal`;
  }

  get freeBytes(): number {
    return pragmaNumber(this.#db, 'freelist_count') * this.pageBytes;
  }

  get usedBytes(): number {
    return pragmaNumber(this.#db, 'page_count') * this.pageBytes - this.freeBytes;
  }

  get fileBytes(): number {
    return sizeOf(this.#db.name) + sizeOf(this.walPath);
  }

  /** Gives free pages back to the system. The file shrinks at the next checkpoint. */
  release(bytes: number): void {
    this.#db.exec(`PRAGMA incremental_vacuum(${Math.ceil(bytes / this.pageBytes)})`);
  }

  truncateWal(): void {
    this.#db.pragma('wal_checkpoint(TRUNCATE)');
  }
}
