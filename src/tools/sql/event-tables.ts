// The table `events`, and a table for each type: of the log, or of some fights.

import type { FightSummary } from '../../combat/summary.js';
import { getOrCreate, sumOf } from '../../common/collections.js';
import { AfterlogError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import type { RecordedEvent } from '../../events/event.js';
import { Census } from '../../query/census.js';
import { Column, type Columns, type Rows } from '../../query/columns.js';
import type { Condition } from '../../query/conditions.js';
import { compileFilter, type Selection, select, withoutSkipped } from '../../query/filter.js';
import { eventPath } from '../../query/paths.js';
import { typeMatcher } from '../../query/type-names.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { type Cells, type ColumnPlan, cellsFrom, cellsOf, MAX_BATCH_ROWS, TypeFinder } from '../../sql/batch.js';
import {
  checkColumnCount,
  ENVELOPE,
  FIELD_PREFIX,
  fieldColumns,
  fieldKey,
  IN_FIGHT,
  WHOLE_DATA,
} from '../../sql/event-columns.js';
import { sqlNames, stemOf } from '../../sql/names.js';
import { isNamed, type LoadedTable, type LoadRequest, type Scope, type SqlFacets, type Table } from './table.js';

const RESERVED_TABLES = ['events', 'fights', 'deaths', 'packets'];
const EVENTS_SAMPLED = 100;
/** Of the fields that a statement does not read, this many are remembered for an error to suggest. */
const MAX_FIELDS_NOTED = 500;

type Reader = Pick<EventLog, 'scan' | 'scanColumns'>;
type Part = { reader: Reader; fight?: FightSummary };
type KnownType = { count: number; fields: string[] };

function ownCells(key: string, block: Columns, rows: Rows, fight: FightSummary | undefined): Cells {
  if (key === 'encounterId') return cellsOf(Column.constant(fight?.id), rows);
  if (key === 'elapsedMs')
    return Float64Array.from(rows, (row) => (block.timestamps[row] ?? 0) - (fight?.startedAt ?? 0));
  if (key === 'imported') return cellsFrom([...rows], (row) => block.envelope(key).at(row) === true);
  if (key !== 'data') return cellsOf(eventPath(key).column(block), rows);
  const read = block.reader();
  return cellsFrom([...rows], (row) => read(row).data);
}

function fieldsOf(block: Columns, rows: Rows): Set<string> {
  const fields = new Set<string>();
  let last: readonly string[] | undefined;
  for (let index = 0; index < rows.length; index++) {
    const keys = block.keysAt(rows[index] ?? 0);
    if (keys !== last) for (const key of keys) fields.add(key);
    last = keys;
  }
  return fields;
}

async function firstEvents(
  reader: Reader,
  selection: Selection,
  count: number,
  order: 'oldest' | 'newest',
  fields?: string[],
) {
  const events: RecordedEvent[] = [];
  await reader.scan(
    selection,
    { order, limit: count, fields },
    (event) => selection.passesOver(event) || events.push(event) < count,
  );
  return events;
}

class EventTable implements Table {
  readonly #own: ColumnPlan[];

  /** Without a type it is the table of all events. */
  constructor(
    readonly name: string,
    readonly count: number,
    readonly source: { log: EventLog; parts: Part[]; selection: Selection; beforeId: number },
    readonly type?: { name: string; fields: string[] },
  ) {
    this.#own = [...ENVELOPE, ...(source.parts[0]?.fight ? IN_FIGHT : []), ...(type ? [] : [WHOLE_DATA])];
  }

  async describe(): Promise<string[]> {
    if (!this.type)
      return this.#own.map(
        ({ name, example, isTime }) => `${name} ${isTime ? 'TIMESTAMP' : new TypeFinder().add([example]).type}`,
      );
    const sample = await this.#newest(EVENTS_SAMPLED);
    const fields = new Set([...sample.flatMap(({ data }) => Object.keys(data ?? {})), ...this.type.fields]);
    return fieldColumns(fields, this.#own).map(({ name, field }) =>
      `${name} ${new TypeFinder().add(sample.map(({ data }) => data?.[field])).type ?? ''}`.trim(),
    );
  }

  async load(request: LoadRequest): Promise<LoadedTable> {
    const { log, parts } = this.source;
    const selection = this.#selection();
    const fields = new Set<string>();
    // A `*` must give the same columns whatever the LIMIT, so all rows are read unless all fields are known without them.
    const areFieldsKnown = !this.type || (this.type.fields.length < LIMITS.listedFields && !parts[0]?.fight);
    const sample = request.names || areFieldsKnown ? request.sample : undefined;
    let rowCount = 0;
    for (const part of parts)
      if (selection) rowCount += await this.#send(part, selection, { ...request, sample }, fields);

    // A field that none of these rows has is a column all the same, if other events of the type have it.
    const absent = new Set(this.type?.fields.filter((field) => !fields.has(field)));
    const columns = fieldColumns(new Set([...(this.type?.fields ?? []), ...fields]), this.#own);
    for (const column of columns.filter(
      (candidate) => absent.has(candidate.field) && isNamed(request.names, candidate),
    )) {
      const [event] = await this.#newest(1, { op: 'compare', path: column.field, operator: 'exists', operand: '' });
      column.example = event?.data?.[column.field];
    }
    const historyLost = parts.some(({ fight }) => (fight ? fight.deletedEvents : selection && log.lost(selection)));
    return { columns: [...this.#own, ...columns], rowCount, historyLost };
  }

  /** Undefined if the filter leaves out its type. */
  #selection(): Selection | undefined {
    const [{ selection }, type] = [this.source, this.type?.name];
    if (type === undefined) return selection;
    const { types } = selection.parsed;
    return !types || typeMatcher(types)(type) ? compileFilter({ ...selection.parsed, types: [type] }) : undefined;
  }

  /** Of its type, whatever the filter. */
  async #newest(count: number, ...conditions: Condition[]): Promise<RecordedEvent[]> {
    const selection = select({ types: [this.type?.name ?? ''] }, ...conditions);
    for (const reader of new Set([...this.source.parts.map((part) => part.reader), this.source.log])) {
      const events = await firstEvents(reader, selection, count, 'newest');
      if (events.length > 0) return events;
    }
    return [];
  }

  /** Adds the keys that it meets to `fields`, and returns the number of rows. */
  async #send(
    { reader, fight }: Part,
    selection: Selection,
    request: LoadRequest,
    fields: Set<string>,
  ): Promise<number> {
    const { names, sample, send, signal } = request;
    const range = { afterId: 0, beforeId: this.source.beforeId, signal };
    if (sample) {
      const edge = (
        await firstEvents(reader, selection, sample.count + 1, sample.newestFirst ? 'newest' : 'oldest', [])
      )[sample.count];
      if (edge) range[sample.newestFirst ? 'afterId' : 'beforeId'] = edge.id;
    }
    const ownKeys = new Set(this.#own.filter((column) => isNamed(names, column)).map(({ key }) => key));
    const stems = new Set(names?.map((name) => stemOf(name, FIELD_PREFIX)));
    const wanted = new Map<string, boolean>();
    const isWanted = (field: string) =>
      getOrCreate(wanted, field, () => !names || stems.has(stemOf(field, FIELD_PREFIX)));
    let rowCount = 0;
    await reader.scanColumns(selection, range, async (block, matches) => {
      // A filter's types may hold a `*`, and match other normal forms. A table's type is exact.
      const ofType = this.type ? block.envelope('type').keep(matches, (type) => type === this.type?.name) : matches;
      const all = withoutSkipped(selection, block, ofType);
      const present = this.type ? [...fieldsOf(block, all)] : [];
      for (const field of present) if (fields.size < MAX_FIELDS_NOTED || isWanted(field)) fields.add(field);
      if (!names) checkColumnCount(fields.size);
      rowCount += all.length;
      for (let start = 0; start < all.length; start += MAX_BATCH_ROWS) {
        const rows = all.subarray(start, start + MAX_BATCH_ROWS);
        const columns = new Map([...ownKeys].map((key) => [key, ownCells(key, block, rows, fight)]));
        for (const field of present.filter(isWanted)) columns.set(fieldKey(field), cellsOf(block.field(field), rows));
        await send({ count: rows.length, columns });
      }
    });
    return rowCount;
  }
}

async function knownTypes(log: EventLog, parts: Part[]): Promise<Map<string, KnownType>> {
  const known = new Map<string, KnownType>();
  const of = (type: string) => getOrCreate(known, type, () => ({ count: 0, fields: [] }));
  const isOfLog = !parts[0]?.fight;
  for (const { type, count, fields } of await log.types()) {
    Object.assign(of(type), {
      count: of(type).count + (isOfLog ? count : 0),
      fields: [...new Set([...of(type).fields, ...fields])],
    });
  }
  const census = new Census({ envelope: ['type'], fields: [] });
  for (const { reader } of isOfLog ? [] : parts)
    await reader.scanColumns(select({}), {}, (block, rows) => census.add(block, rows));
  for (const { latest, count } of census.entries) of(latest.type).count += count;
  return known;
}

/** `events` first, and then the types, the most numerous first. */
export async function eventTables(
  { log, encounters }: SqlFacets,
  { filter }: Scope,
  fights?: FightSummary[],
): Promise<Table[]> {
  if (fights && filter.mark !== undefined) {
    throw new AfterlogError('invalid_argument', 'A mark is a place in the log, so it cannot go with encounterIds.');
  }
  const parts = fights?.map((fight) => ({ reader: encounters.reader(fight.id), fight })) ?? [{ reader: log }];
  const source = { log, parts, selection: select(filter), beforeId: log.lastId + 1 };
  // Ties go by name: the order in which types first came could tell of a hidden event.
  const types = [...(await knownTypes(log, parts))].sort(([x, a], [y, b]) => b.count - a.count || (x < y ? -1 : 1));
  const names = sqlNames(
    types.map(([type]) => type),
    RESERVED_TABLES,
    'type_',
  );
  return [
    new EventTable(
      'events',
      sumOf(types, ([, { count }]) => count),
      source,
    ),
    ...types.map(
      ([name, { count, fields }]) => new EventTable(names.get(name) ?? name, count, source, { name, fields }),
    ),
  ];
}
