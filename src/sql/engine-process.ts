// The program that `Engine` starts. It has a process of its own, because DuckDB's memory limit does not cover everything.
import { writeSync } from 'node:fs';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { SerialQueue } from '../common/async.js';
import { getOrCreate } from '../common/collections.js';
import { AfterlogError, messageOf } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import type { Batch } from './batch.js';
import { loadTable } from './loader.js';
import { OUT_OF_MEMORY, type Reply, type Request } from './protocol.js';
import { readRows } from './results.js';
import { withJsonPathsInBrackets, withQuotedTables } from './rewrite.js';
import { readsOf } from './statement.js';

const WATCH_MS = 10;
const SETTINGS = {
  threads: '1',
  memory_limit: `${Math.floor(0.8 * LIMITS.sqlBytes)}B`,
  temp_directory: '',
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  enable_external_access: 'false',
};

/** One for each statement, so that none can see what another loaded. */
async function newDatabase() {
  const instance = await DuckDBInstance.create(':memory:', SETTINGS);
  const connection = await instance.connect();
  await connection.run("SET GLOBAL TimeZone = 'UTC'; SET lock_configuration = true");
  return { instance, connection, batches: new Map<string, Batch[]>() };
}

async function parse(connection: DuckDBConnection, written: string, tables: string[]) {
  const treeOf = async (sql: string) =>
    JSON.parse(
      String((await connection.runAndReadAll('SELECT json_serialize_sql($1::VARCHAR)', [sql])).getRows()[0]?.[0]),
    );
  const given = withJsonPathsInBrackets(written);
  const tree = await treeOf(given);
  const sql = tree.error ? withQuotedTables(given, tables) : given;
  return { sql, reads: readsOf(tree.error ? await treeOf(sql) : tree) };
}

let database = await newDatabase();

async function answer(request: Request): Promise<Reply['result']> {
  const { instance, connection, batches } = database;
  if (request.op === 'parse') return parse(connection, request.sql, request.tables);
  if (request.op === 'rows') return void getOrCreate(batches, request.table, () => []).push(request.batch);
  if (request.op === 'reset') {
    connection.closeSync();
    instance.closeSync();
    database = await newDatabase();
    return process.memoryUsage.rss();
  }
  const mixed: string[] = [];
  for (const table of request.tables)
    mixed.push(...(await loadTable(connection, table, batches.get(table.name) ?? [])));
  return { ...(await readRows(await connection.stream(request.sql), request.maxBytes)), mixed };
}

// An ordinary exit would wait for the statement's thread.
const die = () => process.kill(process.pid, 'SIGKILL');
process.on('disconnect', die);
setInterval(() => {
  if (process.memoryUsage.rss() <= LIMITS.sqlBytes) return;
  writeSync(process.stderr.fd, OUT_OF_MEMORY);
  die();
}, WATCH_MS);

const requests = new SerialQueue();
process.on('message', (request: Request) =>
  requests.run(async () => {
    const reply: Reply = await answer(request).then(
      (result) => ({ result }),
      (error) => ({ error: { message: messageOf(error), isOurs: error instanceof AfterlogError } }),
    );
    if (request.op !== 'rows') process.send?.(reply);
  }),
);
process.send?.({});
