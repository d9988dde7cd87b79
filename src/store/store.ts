import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { AfterlogError, codeOf, HOW_TO_RESCUE, isDatabaseDamage, messageOf } from '../common/errors.js';
import type { Commit, CommitTarget, SavedState } from '../events/commit/commit.js';
import type { Room } from '../events/commit/room.js';
import type { Kind } from '../events/event.js';
import type { Selection } from '../query/filter.js';
import { PENDING_DELETIONS } from '../query/hiding.js';
import { ArchiveReader } from './read/archive-reader.js';
import { Censuses } from './read/censuses.js';
import { Inventory, type TypeSummary } from './read/inventory.js';
import { LogReader } from './read/log-reader.js';
import type { Annotation } from './tables/archive-table.js';
import type { AuditTable } from './tables/audit-table.js';
import { type Durability, openDatabase } from './tables/database.js';
import { type GapTable, isGap } from './tables/gap-table.js';
import type { SourceTable } from './tables/source-table.js';
import { STOP_FILE, StopFile } from './tables/stop-file.js';
import { openTables, type Tables } from './tables/tables.js';
import { type DeletedCounts, Deleter } from './upkeep/deleter.js';
import { Flusher } from './upkeep/flusher.js';
import { Housekeeper } from './upkeep/housekeeper.js';
import { type RetentionPolicy, sizingFor } from './upkeep/policy.js';
import { Retention } from './upkeep/retention.js';
import { type Snapshot, takeSnapshot } from './upkeep/snapshot.js';
import { type Verification, verify } from './upkeep/verify.js';

export const DATABASE_FILE = 'afterlog.db';

function remedyFor(cause: unknown): string {
  if (isDatabaseDamage(cause)) return `the database is damaged. ${HOW_TO_RESCUE}`;
  const isForbidden = /^(SQLITE_READONLY|EROFS|EACCES|EPERM)/.test(codeOf(cause) ?? '');
  return `${isForbidden ? 'make the read-only data directory writable' : 'free some disk space'} and send it again.`;
}

/** Retryable whatever its cause, so that producers keep their events until it is mended. */
function writeFailure(cause: unknown): AfterlogError {
  const message = `The store cannot be written (${messageOf(cause)}). Nothing was stored: ${remedyFor(cause)}`;
  return new AfterlogError('storage_failed', message, { cause });
}

function openTablesOrClose(db: Database, roomBytes: number): Tables {
  try {
    return openTables(db, roomBytes);
  } catch (error) {
    db.close();
    throw AfterlogError.from(error);
  }
}

export class Store implements CommitTarget {
  readonly log: LogReader;
  readonly archives: ArchiveReader;
  readonly censuses: Censuses;
  readonly retention: Retention;
  readonly state: SavedState;
  readonly gaps: Pick<GapTable, 'between'>;
  readonly sources: Pick<SourceTable, 'get' | 'list' | 'live' | 'forgotten'>;
  readonly audit: AuditTable;
  readonly groupBytes: number;
  readonly room: Room;
  readonly #db: Database;
  readonly #tables: Tables;
  readonly #inventory: Inventory;
  readonly #housekeeper: Housekeeper;
  readonly #flusher: Flusher;
  readonly #stopFile: StopFile;
  #givesOwnIds = false;

  /** Takes the directory's lock, and removes what has expired before anything can read it. */
  static async open(directory: string, policy: RetentionPolicy, durability: Durability): Promise<Store> {
    const store = new Store(directory, policy, durability);
    await store.#housekeeper.run();
    return store;
  }

  private constructor(directory: string, policy: RetentionPolicy, durability: Durability) {
    const sizing = sizingFor(policy);
    const path = join(directory, DATABASE_FILE);
    const hadWal = existsSync(`${path}-wal`);
    this.#db = openDatabase(path, durability, sizing.walBytes);
    this.#stopFile = new StopFile(path, hadWal);
    const tables = openTablesOrClose(this.#db, sizing.room.tableBytes);
    this.#tables = tables;
    this.state = tables.state;
    this.gaps = tables.gaps;
    this.audit = tables.audit;
    this.sources = tables.sources;
    this.room = sizing.room;
    this.groupBytes = sizing.segmentBytes / 2;
    this.log = new LogReader(tables);
    this.archives = new ArchiveReader(tables);
    this.#inventory = new Inventory(tables);
    this.censuses = new Censuses(tables, this.log, this.#inventory);
    this.retention = new Retention(tables, policy, sizing);
    this.#housekeeper = new Housekeeper(tables, this.retention, sizing);
    this.#flusher = new Flusher(tables.disk.walPath);
  }

  get streamId(): string {
    return this.#tables.tail.streamId;
  }

  get lastId(): number {
    return this.#tables.tail.lastId;
  }

  get fileBytes(): number {
    return this.#tables.disk.fileBytes;
  }

  /** Why sealing or retention is failing, if it is. */
  get failure(): string | undefined {
    return this.#housekeeper.failure === undefined ? undefined : AfterlogError.from(this.#housekeeper.failure).message;
  }

  /** The types that have events in the log. */
  *typesInUse(): Iterable<{ kind: Kind; type: string }> {
    yield* this.#tables.types.list().filter(({ count }) => count > 0);
    for (const row of this.#tables.tail.rows) yield* row.streams;
  }

  types(): TypeSummary[] {
    return this.#inventory.list();
  }

  backpressure(): Promise<void> | undefined {
    return this.#housekeeper.isBehind ? this.#housekeeper.catchUp() : undefined;
  }

  /**
   * Call this before the first commit of a store that belongs to no cluster. If the store can have been rolled back, its
   * ids jump past any that it may have given out. A node needs none of this: the journal gives it the same ids again.
   */
  giveOwnIds(): void {
    const { tail, skippedIds } = this.#tables;
    const { lastStop } = this.#stopFile;
    const isUnused = lastStop === 'unknown' && tail.lastId === 0;
    if (lastStop !== 'clean' && !isUnused) tail.lastId = skippedIds.skip(tail.lastId, lastStop);
    this.#givesOwnIds = true;
  }

  commit(commit: Commit): void {
    const { isBehind, failure } = this.#housekeeper;
    if (isBehind && failure) throw writeFailure(failure);
    try {
      // A new store that is killed before its first event still starts at id 1.
      if (this.#givesOwnIds && (this.#stopFile.lastStop !== 'unknown' || commit.events.length > 0))
        this.#stopFile.markRunning();
      this.#write(commit);
    } catch (error) {
      throw writeFailure(error);
    }
    this.#flusher.afterCommit();
    this.#housekeeper.afterCommit([...commit.archives.values()].some(({ header }) => header?.open === false));
  }

  /** A small commit is one new raw row, which also holds its changes to the other tables. */
  #write(commit: Commit): void {
    const { tail, state, sources, gaps, archives, skippedIds, deferred, transact } = this.#tables;
    const small = skippedIds.isSaved && !commit.events.some(isGap) && deferred.defer(commit);
    if (small) {
      tail.write(commit, small.changes)();
      small.onCommitted();
      return;
    }
    transact(() => {
      skippedIds.write();
      state.write(commit);
      sources.write(commit);
      gaps.write(commit.events);
      archives.write(commit);
      return tail.write(commit);
    });
    skippedIds.onCommitted();
  }

  /** Adds to summaries what this store worked out from their events. No other node of a cluster learns of it. */
  annotateArchives(annotations: Annotation[]): void {
    const { archives, transact } = this.#tables;
    transact(() => {
      for (const annotation of annotations) archives.annotate(annotation);
    });
  }

  /** Seals every committed event, and brings the store within its limits. */
  settle(): Promise<void> {
    return this.#housekeeper.settle();
  }

  /** Deletes matching events from the log, archives and write-ahead log, and clears the pending deletion. */
  async delete(deletionId: string, selection: Selection, throughId: number): Promise<DeletedCounts> {
    const { tail, state, sources, disk, transact } = this.#tables;
    await this.settle();
    if (tail.sealedThrough < throughId && this.#housekeeper.failure) throw writeFailure(this.#housekeeper.failure);
    const deleter = new Deleter(this.#tables, selection, throughId);
    await deleter.deleteFromLog();
    await deleter.deleteFromArchives();
    transact(() => {
      sources.clearProblems();
      state.remove(PENDING_DELETIONS, deletionId);
    });
    disk.truncateWal();
    return deleter.result;
  }

  snapshot(): Snapshot {
    this.#tables.transact();
    return takeSnapshot(this.#db, this);
  }

  verify(): Promise<Verification> {
    return verify(this.#db, this.#tables);
  }

  /** Writes a consistent copy of the database, in steps so that recording can continue. */
  async backup(directory: string): Promise<void> {
    const path = join(directory, DATABASE_FILE);
    await writeFile(path, '', { mode: 0o600, flag: 'wx' });
    await this.#db.backup(path);
    // Copied over a crashed directory, this replaces a write-ahead log that would corrupt the backup.
    await writeFile(`${path}-wal`, '', { mode: 0o600 });
    await writeFile(join(directory, STOP_FILE), 'backup\n', { mode: 0o600 });
  }

  async close(): Promise<void> {
    await this.#housekeeper.close();
    await this.#flusher.close();
    this.#markStopped();
    this.#db.close();
  }

  #markStopped(): void {
    if (!this.#givesOwnIds) return;
    try {
      this.#tables.transact(() => void this.#tables.skippedIds.write());
      this.#tables.disk.truncateWal();
      this.#stopFile.markStopped();
    } catch {
      // On a full disk, say. The next start then skips ids, which is always safe.
    }
  }
}
