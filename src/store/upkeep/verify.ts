import type { Database } from 'better-sqlite3';
import { sumOf } from '../../common/collections.js';
import { messageOf } from '../../common/errors.js';
import { eventsOf } from '../codec/block.js';
import { pacer } from '../read/pacer.js';
import { ARCHIVE_CATEGORIES } from '../tables/archive-table.js';
import type { Tables } from '../tables/tables.js';

export interface Verification {
  chunks: number;
  archiveParts: number;
  events: number;
  problems: string[];
}

interface IndexEntry {
  archiveId: string | null;
  bodyId: number;
  type: string;
  firstId: number;
  lastId: number;
  count: number;
}

const INDEX_ENTRIES = `
  SELECT NULL AS archiveId, body_id AS bodyId, coalesce(type, chunks.kind) AS type, first_id AS firstId, last_id AS lastId, chunks.count
    FROM chunks LEFT JOIN types ON types.id = type_id
  UNION ALL SELECT archive_id, body_id, coalesce(nullif(type, ''), kind), first_id, last_id, count FROM archive_parts`;

function findDamage({ bodies }: Tables, { bodyId, firstId, lastId, count }: IndexEntry): string | undefined {
  try {
    const events = eventsOf(bodies.openFromDisk(bodyId));
    const agrees = events.length === count && events[0]?.id === firstId && events.at(-1)?.id === lastId;
    return agrees ? undefined : 'its events differ from its index entry';
  } catch (error) {
    return messageOf(error);
  }
}

export function corruptChunk({ archiveId, type, firstId, lastId, count }: IndexEntry, damage: string): string {
  const place = archiveId ? `A chunk of the archive ${archiveId}` : 'A chunk';
  return `${place} with ${count} ${type} events, ids ${firstId} to ${lastId}, is corrupt: ${damage}.`;
}

/** Finds archives that lost events in a damaged raw row, which checking their chunks would not reveal. */
export function incompleteArchives({ archives, tail }: Tables): { id: string; lost: number; problem: string }[] {
  return ARCHIVE_CATEGORIES.flatMap((category) => archives.list(category)).flatMap(({ id, count }) => {
    const held =
      sumOf(archives.chunks(id), (chunk) => chunk.count) + sumOf(tail.rows, (row) => row.eventsOfArchive(id).length);
    const lost = count - held;
    return lost > 0 ? [{ id, lost, problem: `The archive ${id} has lost ${lost} of its ${count} events.` }] : [];
  });
}

/** Decodes every chunk of the log and the archives from disk, and checks SQLite's own structure. */
export async function verify(db: Database, tables: Tables): Promise<Verification> {
  const structure = db.prepare<[], string>('PRAGMA quick_check').pluck().all();
  const problems = [
    ...structure.filter((line) => line !== 'ok').map((line) => `The database is damaged: ${line}`),
    ...tables.tail.damaged.map(
      ({ firstId, lastId }) =>
        `The unsealed events ${firstId} to ${lastId} are corrupt: their checksum does not match.`,
    ),
    ...incompleteArchives(tables).map(({ problem }) => problem),
  ];
  const report = { chunks: 0, archiveParts: 0, events: tables.tail.count, problems };
  const entries = db.prepare<[], IndexEntry>(INDEX_ENTRIES).all();
  const stillListed = db.prepare<[number]>(`SELECT 1 FROM (${INDEX_ENTRIES}) WHERE bodyId = ?`);
  const pause = pacer();
  for (const entry of entries) {
    const { archiveId, count } = entry;
    const damage = findDamage(tables, entry);
    // Retention may have removed the chunk since the list was read.
    if (damage && !stillListed.get(entry.bodyId)) continue;
    if (archiveId) report.archiveParts++;
    else report.chunks++;
    if (damage) problems.push(corruptChunk(entry, damage));
    else if (!archiveId) report.events += count;
    await pause();
  }
  return report;
}
