import {
  ANY,
  DuckDBDecimalValue,
  DuckDBIntervalValue,
  type DuckDBResult,
  DuckDBTimestampTZValue,
  DuckDBTimestampValue,
  type DuckDBValueConverter,
  type Json,
  JsonDuckDBValueConverter,
} from '@duckdb/node-api';
import { integerToJson, parseJson } from '../common/json.js';
import { formatInstant } from '../common/text.js';

export interface SqlRows {
  columns: string[];
  /** The first rows, until they pass the size that was asked for. */
  rows: unknown[][];
  rowCount: number;
  /** False if counting the rows that are not shown took too long. */
  isCounted: boolean;
}

const COUNTING_MS = 2000;

const toJson: DuckDBValueConverter<unknown> = (value, type) => {
  if (typeof value === 'bigint') return integerToJson(value);
  if (typeof value === 'string' && type.alias === 'JSON') return parseJson(value);
  if (value instanceof DuckDBIntervalValue) return String(value);
  if (value instanceof DuckDBDecimalValue) {
    return Math.abs(value.toDouble()) > Number.MAX_SAFE_INTEGER ? String(value) : Number(String(value));
  }
  if ((value instanceof DuckDBTimestampValue || value instanceof DuckDBTimestampTZValue) && value.isFinite) {
    return formatInstant(Number(value.micros / 1000n));
  }
  // The cast only narrows what the library says of the values inside lists and structs, which it passes on unread.
  return JsonDuckDBValueConverter(value, type, toJson as DuckDBValueConverter<Json>);
};

export async function readRows(result: DuckDBResult, maxBytes: number): Promise<SqlRows> {
  const read: SqlRows = { columns: result.columnNames(), rows: [], rowCount: 0, isCounted: true };
  // A chunk's own types do not say which text is JSON.
  const types = result.columnTypes();
  let [bytes, stopAt] = [0, Infinity];
  for (let chunk = await result.fetchChunk(); chunk?.rowCount; chunk = await result.fetchChunk()) {
    read.rowCount += chunk.rowCount;
    for (let index = 0; index < chunk.rowCount && bytes <= maxBytes; index++) {
      const row = chunk.getRowValues(index).map((value, column) => toJson(value, types[column] ?? ANY, toJson));
      read.rows.push(row);
      bytes += JSON.stringify(row).length;
    }
    if (bytes > maxBytes) stopAt = Math.min(stopAt, performance.now() + COUNTING_MS);
    if (performance.now() > stopAt) return { ...read, isCounted: false };
  }
  return read;
}
