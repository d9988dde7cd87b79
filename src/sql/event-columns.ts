// The columns that events have in SQL and in Parquet.
import { AfterlogError } from '../common/errors.js';
import type { ColumnPlan } from './batch.js';
import { sqlNames } from './names.js';

export const TIME: ColumnPlan = { name: 'time', key: 'timestamp', isTime: true };

const own = (name: string, example: unknown): ColumnPlan => ({ name, key: name, example });

export const ENVELOPE = [
  own('id', 0),
  own('timestamp', 0),
  TIME,
  ...['source', 'kind', 'type', 'subject'].map((name) => own(name, '')),
  own('imported', false),
];
export const IN_FIGHT = [own('encounterId', ''), own('elapsedMs', 0)];
export const WHOLE_DATA = own('data', {});

export const FIELD_PREFIX = 'data_';
const MAX_COLUMNS = 1000;

/** The key in batches of a field of `data`. */
export const fieldKey = (field: string) => `.${field}`;

export function fieldColumns(fields: Iterable<string>, others: ColumnPlan[]): (ColumnPlan & { field: string })[] {
  const given = [...fields];
  const names = sqlNames(
    given,
    others.map(({ name }) => name),
    FIELD_PREFIX,
  );
  return given.map((field) => ({ name: names.get(field) ?? field, key: fieldKey(field), field }));
}

export function checkColumnCount(count: number): void {
  if (count <= MAX_COLUMNS) return;
  const message = `These events have more than the limit of ${MAX_COLUMNS} fields. Narrow the filter, or name the columns.`;
  throw new AfterlogError('limit_exceeded', message);
}
