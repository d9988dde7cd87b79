import { groupCopies } from '../../combat/fight-copies.js';
import { numberPulls } from '../../combat/season/bosses.js';
import { AfterlogError, quoteSome } from '../../common/errors.js';
import { joinNotes } from '../../common/text.js';
import { select } from '../../query/filter.js';
import { typeMatcher } from '../../query/type-names.js';
import type { TablePlan } from '../../sql/batch.js';
import { SqlError, withEngine } from '../../sql/engine.js';
import { quoteName } from '../../sql/names.js';
import type { Reads } from '../../sql/statement.js';
import { findFights } from '../combat/choose-fight.js';
import { firstRowsWithin, fit, jsonBytes } from '../results/budget.js';
import { explainEmpty } from '../results/empty-result.js';
import { deathsTable, fightsTable } from './derived-tables.js';
import { explainSqlError, unknownTable } from './errors.js';
import { eventTables } from './event-tables.js';
import { LAYOUT_PREFIX, packetTables } from './packet-tables.js';
import { isNamed, type LoadedTable, type Scope, type SqlFacets, type Table } from './table.js';

async function tablesOf(facets: SqlFacets, scope: Scope): Promise<Table[]> {
  const { encounterIds, sessionId, filter } = scope;
  const named = encounterIds && [...new Set(encounterIds.map((id) => facets.encounters.get(id).summary))];
  const { sources, since = -Infinity, before = Infinity } = filter;
  const recorded = (named ?? facets.encounters.list().map(({ summary }) => summary)).filter(
    ({ source, startedAt, durationMs }) =>
      (sources?.includes(source) ?? true) && startedAt + durationMs >= since && startedAt <= before,
  );
  // A pull that two sources recorded is one fight, unless both recordings are asked for.
  const fights = (named ? recorded : groupCopies(recorded).map(({ primary }) => primary)).sort(
    (a, b) => a.startedAt - b.startedAt,
  );
  const [events, ...types] = await eventTables(facets, scope, named);
  if (scope.framing && !sessionId) throw new AfterlogError('invalid_argument', 'framing needs a sessionId.');
  const taken = ['events', 'fights', 'deaths', ...types.map(({ name }) => name)];
  const packets = sessionId === undefined ? [] : await packetTables(facets, scope, sessionId, taken);
  return [
    events ?? [],
    packets,
    {
      ...fightsTable(fights, numberPulls(findFights(facets.encounters.list()).map(({ primary }) => primary))),
      count: fights.length,
    },
    deathsTable(facets, fights),
    types,
  ].flat();
}

/** A layout that is named like another table gives way to it. */
function layoutNote({ name }: Table, tables: Table[]): string | undefined {
  const renamed = `${LAYOUT_PREFIX}${name}`.toLowerCase();
  const layout = tables.find((other) => !other.type && other.name.toLowerCase() === renamed);
  return layout && `${name} is not of the capture. The layout of that name is ${layout.name}.`;
}

function examplesFor(tables: { name: string; columns: string[] }[]): string[] {
  const [numeric] = tables.flatMap(({ name, columns }) => {
    const column = columns.find((text) => / (BIGINT|DOUBLE)$/.test(text))?.replace(/ \w+$/, '');
    return column
      ? `SELECT time_bucket(INTERVAL 1 minute, time), max(${quoteName(column)}) FROM ${quoteName(name)} GROUP BY 1 ORDER BY 1`
      : [];
  });
  return [
    'SELECT type, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC',
    numeric ?? "SELECT time, data->>'message' FROM events ORDER BY id DESC LIMIT 5",
    'SELECT f.name, d.actionName, count(*) FROM deaths d JOIN fights f USING (encounterId) GROUP BY ALL',
  ];
}

/** The result of `query_sql` without a statement. */
export async function listTables(facets: SqlFacets, scope: Scope, maxBytes: number) {
  const { types } = select(scope.filter).parsed;
  const all = (await tablesOf(facets, scope)).filter(
    (table) => !table.type || (table.count && (!types || typeMatcher(types)(table.type.name))),
  );
  const rows: { name: string; count?: number; columns: string[] }[] = [];
  for (const table of all) {
    if (jsonBytes(rows) > maxBytes) break;
    rows.push({ name: table.name, count: table.count, columns: await table.describe() });
  }
  const examples = examplesFor(rows.filter((_, index) => all[index]?.type));
  return fit(rows, maxBytes, (tables) => ({
    note: "A type's table also has the columns of events, except data.",
    tables,
    hasMore: tables.length < all.length,
    // Their columns are listed when they are given as types.
    moreTables:
      tables.length < all.length
        ? firstRowsWithin(
            all.slice(tables.length).map(({ name }) => name),
            maxBytes / 8,
          )
        : undefined,
    examples,
  }));
}

/**
 * SQL ignores case, so names that differ only by it are numbered. A statement that writes just one of them, exactly, gets
 * that one under its own name: a stray `Amount` must not break `sum(amount)`.
 */
function isSpeltExactly(name: string, spellings: string[]): boolean {
  const alike = spellings.filter((spelling) => spelling.toLowerCase() === name.toLowerCase());
  return alike.length === 1 && alike[0] === name;
}

function withExactNames({ columns, ...table }: LoadedTable, { names, spellings }: Reads): LoadedTable {
  const taken = new Set(columns.map(({ name }) => name.toLowerCase()));
  const renamed = columns.map((column) => {
    const { field } = column;
    const isMeant = field && !taken.has(field.toLowerCase()) && isSpeltExactly(field, spellings);
    return isMeant && !isNamed(names, column) ? { ...column, name: field } : column;
  });
  return { ...table, columns: renamed };
}

/** For a column that the statement names, and of which the table has a field's namesake too. */
function namesakeNotes(loaded: Map<Table, LoadedTable>, names: string[]): string[] {
  return [...loaded].flatMap(([table, { columns }]) =>
    columns.flatMap(({ name, field }) => {
      const isMistakable =
        field !== undefined && name !== field && names.includes(field.toLowerCase()) && !isNamed(names, { name });
      return isMistakable ? `The field ${field} of ${table.name} is the column ${name}.` : [];
    }),
  );
}

/** Gives the rows of a statement until they pass `maxBytes`. */
export async function runSql(facets: SqlFacets, scope: Scope, given: string, maxBytes: number, signal?: AbortSignal) {
  const tables = await tablesOf(facets, scope);
  const loaded = new Map<Table, LoadedTable>();
  return withEngine(signal, async (engine) => {
    const { sql, reads } = await engine.ask({
      op: 'parse',
      sql: given,
      tables: tables.map(({ name, type }) => type?.name ?? name),
    });
    const byName = new Map(tables.map((table) => [table.name.toLowerCase(), table]));
    for (const table of tables) {
      const type = table.type?.name;
      if (type && !byName.has(type.toLowerCase()) && isSpeltExactly(type, reads.spellings))
        byName.set(type.toLowerCase(), table);
    }
    const unknown = reads.tables.find((name) => !byName.has(name) && !reads.ownTables.includes(name));
    if (unknown !== undefined) throw unknownTable(unknown, tables);

    const plans: TablePlan[] = [];
    for (const [name, table] of byName) {
      if (!reads.tables.includes(name)) continue;
      const names = reads.wholeTables.includes(name) ? undefined : reads.names;
      const send = engine.load.bind(engine, name);
      const result = withExactNames(
        await table.load({ names, sample: reads.sample, send, signal: engine.ended }),
        reads,
      );
      const columns = result.columns.filter((column) => isNamed(names, column));
      loaded.set(table, result);
      // A table cannot do without a column, even if its rows are only counted.
      plans.push({
        name,
        columns: columns.length > 0 ? columns : [{ name: ' ', key: ' ', example: false }],
      });
    }
    const { mixed, isCounted, ...rows } = await engine.ask({ op: 'run', sql, tables: plans, maxBytes });

    const emptied = [...loaded].flatMap(([{ name, count }, { rowCount }]) => (count && rowCount === 0 ? name : []));
    const isEmpty = loaded.size > 0 && [...loaded.values()].every(({ rowCount }) => rowCount === 0);
    const notes = [
      ...namesakeNotes(loaded, reads.names),
      ...new Set([...loaded.keys()].map((table) => table.note?.() ?? layoutNote(table, tables))),
      mixed.length > 0 &&
        `${quoteSome(mixed)}: values of mixed types are JSON, which sorts as text. Use try_cast or json_type.`,
      !isCounted && 'There are more rows than rowCount: counting them was stopped.',
      emptied.length > 0 && `The filter leaves no rows of ${quoteSome(emptied)}.`,
      isEmpty && !scope.encounterIds && (await explainEmpty(facets.log, select(scope.filter), { signal })),
    ];
    const historyLost = [...loaded.values()].some((table) => table.historyLost);
    return { ...rows, historyLost, note: joinNotes(notes) };
  }).catch((error) => {
    throw error instanceof SqlError ? explainSqlError(error.message, loaded) : error;
  });
}
