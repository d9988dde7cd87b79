// Fills DuckDB's tables from batches, a whole vector at a time.
import { setImmediate } from 'node:timers/promises';
import { BIGINT, BOOLEAN, DOUBLE, type DuckDBConnection, DuckDBDataChunk, TIMESTAMP, VARCHAR } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { type Batch, type Cells, type ColumnPlan, type SqlType, type TablePlan, TypeFinder } from './batch.js';
import { quoteName } from './names.js';

/** The appender casts text to the other types. */
const VECTOR_TYPES = { BIGINT, DOUBLE, BOOLEAN, TIMESTAMP, VARCHAR, JSON: VARCHAR, HUGEINT: VARCHAR };
/** A string in a vector is 16 bytes: its length, and its text or a pointer to it. */
const WORDS_PER_STRING = 4;
/** Past this, microseconds are not exact as a double. It is in the year 2255. */
const LATEST_TIME_MS = 9e12;

function numbersOf(cells: Cells): Float64Array {
  if (cells instanceof Float64Array) return cells;
  const [values, numbers] = [
    cells.values.map((value) => Number(value ?? Number.NaN)),
    new Float64Array(cells.codes.length),
  ];
  for (let row = 0; row < numbers.length; row++) numbers[row] = values[cells.codes[row] ?? 0] ?? Number.NaN;
  return numbers;
}

/** Each as its low and high half, which is far quicker than making a BigInt. */
function toInt64(numbers: Float64Array): Int32Array<ArrayBuffer> {
  const halves = new Int32Array(2 * numbers.length);
  for (let row = 0; row < numbers.length; row++) {
    halves[2 * row] = numbers[row] ?? 0;
    halves[2 * row + 1] = Math.floor((numbers[row] ?? 0) / 2 ** 32);
  }
  return halves;
}

/** Like `fillText`, it sets a bit of `valid` for each row that has a value. */
function fillNumbers(vector: duckdb.Vector, cells: Cells, type: SqlType, valid: Uint8Array): void {
  const given = numbersOf(cells);
  const numbers =
    type === 'TIMESTAMP' ? given.map((ms) => (ms < LATEST_TIME_MS ? Math.round(1000 * ms) : Number.NaN)) : given;
  for (let row = 0; row < numbers.length; row++) if (!Number.isNaN(numbers[row])) setValid(valid, row);
  const data =
    type === 'DOUBLE' ? new Float64Array(numbers) : type === 'BOOLEAN' ? new Uint8Array(numbers) : toInt64(numbers);
  duckdb.copy_data_to_vector(vector, 0, data.buffer, 0, data.byteLength);
}

/** Gives DuckDB each distinct string once, and copies its 16 bytes to the other rows that have it. */
function fillText(vector: duckdb.Vector, cells: Cells, type: SqlType, valid: Uint8Array): void {
  const { values, codes } =
    cells instanceof Float64Array
      ? {
          values: Array.from(cells, (number) => (Number.isNaN(number) ? null : number)),
          codes: new Uint16Array(cells.keys()),
        }
      : cells;
  for (const [code, value] of values.entries()) {
    const text = type === 'JSON' ? JSON.stringify(value ?? null, wellFormed) : String(value ?? '');
    duckdb.vector_assign_string_element(vector, code, text);
  }
  const distinct = new Uint32Array(
    new Uint8Array(duckdb.vector_get_data(vector, 4 * WORDS_PER_STRING * values.length)).buffer,
  );
  const [words, isValue] = [
    new Uint32Array(WORDS_PER_STRING * codes.length),
    values.map((value) => value !== undefined && value !== null),
  ];
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row] ?? 0;
    if (isValue[code]) setValid(valid, row);
    for (let word = 0; word < WORDS_PER_STRING; word++)
      words[WORDS_PER_STRING * row + word] = distinct[WORDS_PER_STRING * code + word] ?? 0;
  }
  duckdb.copy_data_to_vector(vector, 0, words.buffer, 0, words.byteLength);
}

/** DuckDB refuses JSON that holds half of a surrogate pair. */
const wellFormed = (_key: string, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value);

function setValid(valid: Uint8Array, row: number): void {
  valid[row >> 3] = (valid[row >> 3] ?? 0) | (1 << (row & 7));
}

function chunkOf({ count, columns }: Batch, plans: (ColumnPlan & { type: SqlType })[]): DuckDBDataChunk {
  const chunk = DuckDBDataChunk.create(
    plans.map(({ type }) => VECTOR_TYPES[type]),
    count,
  );
  for (const [index, { key, type }] of plans.entries()) {
    const [vector, cells] = [duckdb.data_chunk_get_vector(chunk.chunk, index), columns.get(key)];
    const valid = new Uint8Array(8 * Math.ceil(count / 64));
    if (cells) (VECTOR_TYPES[type] === VARCHAR ? fillText : fillNumbers)(vector, cells, type, valid);
    duckdb.vector_ensure_validity_writable(vector);
    duckdb.copy_data_to_vector_validity(vector, 0, valid.buffer, 0, valid.length);
  }
  return chunk;
}

/** Empties `batches` as it goes. Returns the names of the columns that are JSON because their values are of mixed types. */
export async function loadTable(
  connection: DuckDBConnection,
  { name, columns }: TablePlan,
  batches: Batch[],
): Promise<string[]> {
  const plans = columns.map((column) => {
    const finder = new TypeFinder();
    for (const batch of column.isTime ? [] : batches) finder.add(batch.columns.get(column.key) ?? []);
    const type = column.isTime ? 'TIMESTAMP' : (finder.type ?? finder.add([column.example]).type ?? 'VARCHAR');
    return { ...column, type, isMixed: finder.isMixed };
  });
  const definitions = plans.map((column) => `${quoteName(column.name)} ${column.type}`);
  await connection.run(`CREATE TABLE ${quoteName(name)} (${definitions.join()})`);
  const appender = await connection.createAppender(name);
  batches.reverse();
  for (let batch = batches.pop(); batch; batch = batches.pop()) {
    const chunk = chunkOf(batch, plans);
    appender.appendDataChunk(chunk);
    // Its strings are freed now, and not when the collector gets to it.
    chunk.reset();
    // The watch on memory needs a turn of the event loop.
    if (batches.length % 64 === 63) await setImmediate();
  }
  appender.closeSync();
  return plans.filter(({ isMixed }) => isMixed).map((column) => column.name);
}
