import { createReadStream } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { remove } from '../common/files.js';
import type { RecordedEvent } from '../events/event.js';
import { eventPath } from '../query/paths.js';
import { type Batch, cellsFrom, MAX_BATCH_ROWS } from './batch.js';
import { checkColumnCount, ENVELOPE, fieldColumns, fieldKey } from './event-columns.js';
import { loadTable } from './loader.js';
import { quoteName } from './names.js';

const SETTINGS = {
  threads: '1',
  memory_limit: '1GB',
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
};

/** Adds the keys of the events' data to `fields`. */
function batchOf(events: RecordedEvent[], fields: Set<string>): Batch {
  const present = new Set(events.flatMap(({ data }) => Object.keys(data ?? {})));
  for (const field of present) fields.add(field);
  checkColumnCount(fields.size);
  const columns = new Map(ENVELOPE.map(({ key }) => [key, cellsFrom(events, eventPath(key).read)]));
  columns.set(
    'imported',
    cellsFrom(events, ({ imported }) => imported === true),
  );
  for (const field of present) {
    columns.set(
      fieldKey(field),
      cellsFrom(events, ({ data }) => (data && Object.hasOwn(data, field) ? data[field] : undefined)),
    );
  }
  return { count: events.length, columns };
}

/** Parquet has no such type, and DuckDB would round them to doubles. */
async function narrowHugeIntegers(connection: DuckDBConnection): Promise<void> {
  const huge = await connection.runAndReadAll(
    "SELECT column_name FROM (DESCRIBE events) WHERE column_type = 'HUGEINT'",
  );
  for (const [name] of huge.getRows()) {
    const changeTo = (type: string) =>
      connection.run(`ALTER TABLE events ALTER ${quoteName(String(name))} TYPE ${type}`);
    await changeTo('BIGINT').catch(() => changeTo('DECIMAL(38, 0)'));
  }
}

/** One table, with a column for each field of any event. `inform` is told of fields that are renamed or kept as JSON. */
export async function* toParquet(
  events: AsyncIterable<RecordedEvent>,
  inform: (note: string) => void,
): AsyncIterable<Buffer> {
  const [batches, fields, waiting] = [[] as Batch[], new Set<string>(), [] as RecordedEvent[]];
  for await (const event of events)
    if (waiting.push(event) === MAX_BATCH_ROWS) batches.push(batchOf(waiting.splice(0), fields));
  if (waiting.length > 0) batches.push(batchOf(waiting, fields));
  const columns = fieldColumns(fields, ENVELOPE);
  for (const { name, field } of columns) if (name !== field) inform(`The field ${field} is in the column ${name}.`);

  const folder = await mkdtemp(join(tmpdir(), 'afterlog-parquet-'));
  try {
    // On disk, where DuckDB compresses the many columns that most events leave empty.
    const [instance, file] = [
      await DuckDBInstance.create(join(folder, 'events.duckdb'), SETTINGS),
      join(folder, 'events.parquet'),
    ];
    const connection = await instance.connect();
    try {
      const mixed = await loadTable(connection, { name: 'events', columns: [...ENVELOPE, ...columns] }, batches);
      if (mixed.length > 0) inform(`These columns are JSON, as their values are of mixed types: ${mixed.join(', ')}.`);
      await narrowHugeIntegers(connection);
      await connection.run(`COPY events TO '${file.replaceAll("'", "''")}' (COMPRESSION zstd)`);
    } finally {
      connection.closeSync();
      instance.closeSync();
    }
    yield* createReadStream(file);
  } finally {
    await remove(folder, { recursive: true });
  }
}
