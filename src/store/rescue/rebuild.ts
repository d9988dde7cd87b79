import type { Database } from 'better-sqlite3';
import { sumOf } from '../../common/collections.js';
import { JOURNAL_POSITION } from '../../events/commit/commit.js';
import { FULL_ROOM } from '../../events/commit/room.js';
import { describeChunk, refsOf } from '../codec/chunk-writer.js';
import { ColumnBlock } from '../codec/column-block.js';
import { openFrame } from '../codec/frame.js';
import { openRawBody } from '../codec/raw-row.js';
import { BodyTable } from '../tables/body-table.js';
import { ChunkTable, POOL } from '../tables/chunk-table.js';
import { openTables } from '../tables/tables.js';
import { TypeTable } from '../tables/type-table.js';
import { incompleteArchives } from '../upkeep/verify.js';
import type { FoundRows } from './rows.js';
import type { Survey } from './survey.js';
import type { TreeRecord } from './tree-page.js';

export interface Rescued {
  events: number;
  /** Fights and captures. */
  archives: number;
  problems: string[];
}

/** With a page of any of these tables, events may be lost of which nothing else is known. */
const TABLES_OF_THE_LOG = ['log', 'raw_rows', 'types', 'chunks'];

const highest = (numbers: number[]) => numbers.reduce((a, b) => Math.max(a, b), 0);

const blockIn = (body: Buffer) => new ColumnBlock(openFrame(body));

function insertAll(db: Database, table: string, rows: unknown[][]): void {
  const [first] = rows;
  if (!first) return;
  const insert = db.prepare(`INSERT OR IGNORE INTO ${table} VALUES (${first.map(() => '?').join()})`);
  for (const row of rows) insert.run(row);
}

function copySmallTables(db: Database, found: FoundRows): void {
  const withRowid = ({ rowid, values }: TreeRecord) => [rowid, ...values.slice(1)];
  for (const table of ['types', 'gaps', 'audit'] as const) insertAll(db, table, found.of(table).map(withRowid));
  for (const table of ['sources', 'state', 'archive_parts'] as const) {
    insertAll(
      db,
      table,
      found.of(table).map(({ values }) => values),
    );
  }
  // The last column is generated.
  insertAll(
    db,
    'archives',
    found.of('archives').map(({ values }) => values.slice(0, -1)),
  );
  db.exec('UPDATE types SET count = 0, bytes = 0');
}

/** The log's intact bodies, each with the time of receipt if its row in `chunks` was found. */
function bodiesOfLog({ found, chunks, parts }: Survey): [bodyId: number, receivedAt: number | undefined][] {
  const listed = new Map(chunks.map(({ bodyId, receivedAt }) => [bodyId, receivedAt]));
  const archived = new Set(parts.map(({ bodyId }) => bodyId));
  const shared = new Set(found.of('body_shares').map(({ values: [bodyId] }) => bodyId));
  const mayBelong = (id: number) => !listed.has(id) && (!archived.has(id) || shared.has(id));
  // Newest first, because the log's chunk is written after an archive's copy of some of the same events.
  const unlisted = found.mayHaveLost(['chunks']) ? found.bodyIds.filter(mayBelong).reverse() : [];
  return [...[...listed.keys()].filter((id) => found.hasBody(id)), ...unlisted].map((id) => [id, listed.get(id)]);
}

/** Lists the log's chunks anew from what their bodies hold. Returns the highest id in them. */
function listChunks(db: Database, survey: Survey, lastReceivedAt: number): number {
  const { found } = survey;
  const types = new TypeTable(db);
  const chunks = new ChunkTable(db, new BodyTable(db), types);
  const overlapping = db
    .prepare<[number, number, string], number>(
      'SELECT body_id FROM chunks WHERE first_id <= ? AND last_id >= ? AND kind = ?',
    )
    .pluck();
  for (const [bodyId, receivedAt] of bodiesOfLog(survey)) {
    const body = found.body(bodyId);
    const block = blockIn(body);
    const chunk = describeChunk(refsOf(block), body);
    const { firstId, lastId, kind } = chunk;
    if (receivedAt === undefined) {
      const taken = new Set(overlapping.all(lastId, firstId, kind).flatMap((id) => [...blockIn(found.body(id)).ids]));
      if (block.ids.some((id) => taken.has(id))) continue;
    }
    chunks.list(0, receivedAt ?? lastReceivedAt, chunk, bodyId);
  }
  const known = types.list();
  for (const { typeId, kind, lastId, maxTime } of survey.chunks.filter(({ bodyId }) => !found.hasBody(bodyId))) {
    const mayHaveLost = known.filter((type) => (typeId === POOL ? type.kind === kind : type.id === typeId));
    for (const { id } of mayHaveLost) types.recordLoss(id, lastId, maxTime);
  }
  // A segment ends at each id that no chunk reaches across.
  db.exec(`
    DELETE FROM segments;
    INSERT INTO segments SELECT reach, 0, 0 FROM (
      SELECT max(last_id) OVER byId AS reach, lead(first_id) OVER byId AS next FROM chunks WINDOW byId AS (ORDER BY first_id)
    ) WHERE next IS NULL OR next > reach;
    UPDATE chunks SET segment = (SELECT min(id) FROM segments WHERE id >= last_id);
    UPDATE segments SET (min_time, max_time) = (SELECT min(min_time), max(max_time) FROM chunks WHERE segment = id)`);
  return Number(db.prepare('SELECT max(id) FROM segments').pluck().get());
}

/** Copies each intact body that the log or an archive uses. */
function copyBodies(db: Database, found: FoundRows): void {
  db.prepare(`DELETE FROM archive_parts
    WHERE archive_id NOT IN (SELECT id FROM archives) OR body_id NOT IN (SELECT value FROM json_each(?))`).run(
    JSON.stringify(found.bodyIds),
  );
  const uses = db
    .prepare<[], number>('SELECT body_id FROM chunks UNION ALL SELECT body_id FROM archive_parts ORDER BY 1')
    .pluck()
    .all();
  const [add, share] = [
    db.prepare('INSERT INTO bodies VALUES (?, ?)'),
    db.prepare('INSERT INTO body_shares VALUES (?)'),
  ];
  for (const [index, id] of uses.entries()) {
    if (id === uses[index - 1]) share.run(id);
    else add.run(id, found.body(id));
  }
}

/** Fills a new store with all that is intact. */
export function rebuild(db: Database, survey: Survey): Rescued {
  const { found, chunks, rawRows } = survey;
  const lastReceivedAt = highest([...chunks, ...rawRows].map(({ receivedAt }) => receivedAt)) || Date.now();
  copySmallTables(db, found);
  const lastChunkId = listChunks(db, survey, lastReceivedAt);
  copyBodies(db, found);

  const [streamId = null, wasSealedThrough = 0, wasDamagedThrough = 0, foldedThrough = 0] =
    found.of('log')[0]?.values ?? [];
  const sealedThrough = highest([lastChunkId, wasSealedThrough, ...chunks.map(({ lastId }) => lastId)]);
  // A checkpoint that was cut short can leave a row beside the chunks that it was sealed into.
  const unsealed = rawRows.filter(
    ({ isIntact, lastId, body }) => isIntact && (lastId > lastChunkId || openRawBody(body).block.count === 0),
  );
  insertAll(
    db,
    'raw_rows',
    unsealed.map(({ seq, lastId, receivedAt, crc, body }) => [seq, lastId, receivedAt, crc, body]),
  );
  const isLossUnknown = found.mayHaveLost(TABLES_OF_THE_LOG);
  const suspect = rawRows.filter(({ isIntact }) => isLossUnknown || !isIntact).map(({ lastId }) => lastId);
  const damagedThrough = highest([wasDamagedThrough, isLossUnknown ? sealedThrough + 1 : 0, ...suspect]);
  db.prepare(
    'UPDATE log SET stream_id = coalesce(?, stream_id), sealed_through = ?, damaged_through = ?, folded_through = ?',
  ).run(streamId, sealedThrough, damagedThrough, foldedThrough);
  // Retention then treats the time since as it does any long break.
  db.prepare('INSERT INTO clock_spans VALUES (1, ?, ?)').run(lastReceivedAt, lastReceivedAt);

  const noteLoss = db.prepare('UPDATE archives SET count = count - :lost, deleted = deleted + :lost WHERE id = :id');
  const tables = openTables(db, FULL_ROOM.tableBytes);
  // A node that has lost events would go on with other ids than the rest of its cluster.
  tables.transact(() => void tables.state.remove(JOURNAL_POSITION, ''));
  const incomplete = incompleteArchives(tables);
  for (const { id, lost } of incomplete) noteLoss.run({ id, lost });
  return {
    events: tables.tail.count + sumOf(tables.types.list(), ({ count }) => count),
    archives: found.of('archives').length,
    problems: [...survey.problems, ...incomplete.map(({ problem }) => problem)],
  };
}
