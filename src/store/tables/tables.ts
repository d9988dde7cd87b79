import type { Database } from 'better-sqlite3';
import { Clock } from '../upkeep/clock.js';
import { Space } from '../upkeep/space.js';
import { ArchiveTable } from './archive-table.js';
import { AuditTable } from './audit-table.js';
import { BodyTable } from './body-table.js';
import { ChunkTable } from './chunk-table.js';
import { Disk } from './database.js';
import { DeferredWrites } from './deferred-writes.js';
import { GapTable } from './gap-table.js';
import { SkippedIds } from './skipped-ids.js';
import { SourceTable } from './source-table.js';
import { StateTable } from './state-table.js';
import { Tail } from './tail.js';
import { TypeTable } from './type-table.js';

/** It may return a function that updates memory, which runs only after the commit. */
type Work = () => (() => void) | undefined;

export function openTables(db: Database, roomBytes: number) {
  const disk = new Disk(db);
  const bodies = new BodyTable(db);
  const types = new TypeTable(db);
  const gaps = new GapTable(db);
  const state = new StateTable(db);
  const skippedIds = new SkippedIds(state, gaps);
  const archives = new ArchiveTable(db, bodies);
  const sources = new SourceTable(db, state);
  const deferred = new DeferredWrites([state, sources, archives]);
  const tail = new Tail(db, skippedIds, deferred);
  const inTransaction = db.transaction((work: Work) => work());
  return {
    disk,
    bodies,
    types,
    gaps,
    state,
    skippedIds,
    tail,
    archives,
    space: new Space(db, disk, tail, archives),
    chunks: new ChunkTable(db, bodies, types),
    audit: new AuditTable(db, roomBytes),
    clock: new Clock(db),
    sources,
    deferred,
    /** Runs `work` in a transaction, after folding in the deferred writes so that it sees them in the tables. */
    transact(work: Work = () => undefined): void {
      const hasDeferred = !deferred.isEmpty;
      const onCommitted = deferred.folding((fold) =>
        inTransaction(() => {
          fold();
          if (hasDeferred) tail.markFolded();
          return work();
        }),
      );
      onCommitted?.();
    },
  };
}

export type Tables = ReturnType<typeof openTables>;
