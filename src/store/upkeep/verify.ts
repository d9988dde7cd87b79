import type { Database } from 'better-sqlite3';
import { sumOf } from '../../common/collections.js';
import { messageOf } from '../../common/errors.js';
import { eventsOf } from '../codec/block.js';
import { archivedEvents } from '../codec/raw-row.js';
import { pacer } from '../read/pacer.js';
import type { Tables } from '../tables/tables.js';

export interface Verification {
  chunks: number;
  archiveParts: number;
  events: number;
  problems: string[];
}

interface Expectation {
  archiveId: string | null;
  bodyId: number;
  type: string;
  firstId: number;
  lastId: number;
  count: number;
}

const EXPECTATIONS = `
  SELECT NULL AS archiveId, body_id AS bodyId, type, first_id AS firstId, last_id AS lastId, chunks.count
    FROM chunks JOIN types ON types.id = type_id
  UNION ALL SELECT archive_id, body_id, type, first_id, last_id, count FROM archive_parts`;

function faultIn({ bodies }: Tables, { bodyId, firstId, lastId, count }: Expectation): string | undefined {
  try {
    const events = eventsOf(bodies.openFromDisk(bodyId));
    const agrees = events.length === count && events[0]?.id === firstId && events.at(-1)?.id === lastId;
    return agrees ? undefined : 'its events differ from its index entry';
  } catch (error) {
    return messageOf(error);
  }
}

/** A damaged raw row takes its share of a fight or capture with it, and leaves no part to find at fault. */
function incompleteArchives({ archives, tail }: Tables): string[] {
  return [...archives.list('encounters'), ...archives.list('captures')].flatMap(({ id, count }) => {
    const unsealed = tail.rows.filter(({ archiveIds }) => archiveIds.includes(id));
    const held =
      sumOf(archives.parts(id), (part) => part.count) +
      sumOf(unsealed, ({ content }) => archivedEvents(content, id).length);
    return held < count ? [`The archive ${id} has lost ${count - held} of its ${count} events.`] : [];
  });
}

/** Decodes every chunk and archive part from the disk, and checks SQLite's own structure. */
export async function verify(db: Database, tables: Tables): Promise<Verification> {
  const structure = db.prepare<[], string>('PRAGMA quick_check').pluck().all();
  const problems = [
    ...structure.filter((line) => line !== 'ok').map((line) => `The database is damaged: ${line}`),
    ...tables.tail.damaged.map(
      ({ firstId, lastId }) =>
        `The unsealed events ${firstId} to ${lastId} are corrupt: their checksum does not match.`,
    ),
    ...incompleteArchives(tables),
  ];
  const report = { chunks: 0, archiveParts: 0, events: tables.tail.count, problems };
  const expectations = db.prepare<[], Expectation>(EXPECTATIONS).all();
  const stillListed = db.prepare<[number]>(`SELECT 1 FROM (${EXPECTATIONS}) WHERE bodyId = ?`);
  const pause = pacer();
  for (const expected of expectations) {
    const { archiveId, type, firstId, lastId, count } = expected;
    const fault = faultIn(tables, expected);
    // Retention goes on meanwhile.
    if (fault && !stillListed.get(expected.bodyId)) continue;
    if (archiveId) report.archiveParts++;
    else report.chunks++;
    if (fault) {
      const place = archiveId ? `A part of the archive ${archiveId}` : 'A chunk';
      problems.push(`${place} with ${count} ${type} events, ids ${firstId} to ${lastId}, is corrupt: ${fault}.`);
    } else if (!archiveId) report.events += count;
    await pause();
  }
  return report;
}
