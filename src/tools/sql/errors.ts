import { distance } from 'fastest-levenshtein';
import { AfterlogError, quote, quoteSome } from '../../common/errors.js';
import type { LoadedTable, Table } from './table.js';

const MAX_MESSAGE_LENGTH = 500;
const UNKNOWN_COLUMN = /(?:Referenced column|column named|key|Column) "(.+?)"(?: not found| does not exist|$)/m;

/** Those that contain the name come first, such as its numbered forms. */
function nearestFirst(given: string, names: string[]): string[] {
  const wanted = given.toLowerCase();
  const rank = (name: string) =>
    (name.toLowerCase().includes(wanted) ? 0 : 1000) + distance(wanted, name.toLowerCase());
  return [...new Set(names)].sort((a, b) => rank(a) - rank(b));
}

export function unknownTable(name: string, tables: Table[]): AfterlogError {
  const near = quoteSome(
    nearestFirst(
      name,
      tables.map((table) => table.name),
    ),
  );
  const hint =
    name === 'packets'
      ? 'Give a sessionId for it.'
      : 'A type has a table once it has an event that you may read, and a layout with sessionId and framing.';
  return new AfterlogError('invalid_argument', `There is no table ${quote(name)}. ${hint} The nearest are ${near}.`);
}

/** DuckDB knows only of the columns that were loaded, so its own suggestions are replaced. */
export function explainSqlError(message: string, loaded: Map<Table, LoadedTable>): AfterlogError {
  const [, column] = (message.startsWith('Binder Error') && UNKNOWN_COLUMN.exec(message)) || [];
  if (column === undefined) {
    const hint = message.includes('Malformed JSON') ? " To compare a JSON column with text, write column->>'$'." : '';
    return new AfterlogError(
      'invalid_argument',
      message.replace(/\s+/g, ' ').slice(0, MAX_MESSAGE_LENGTH).toWellFormed() + hint,
    );
  }
  const lists = [...loaded].map(
    ([{ name }, { columns }]) =>
      `${name} has ${quoteSome(
        nearestFirst(
          column,
          columns.map((plan) => plan.name),
        ),
      )}.`,
  );
  const hasEvents = [...loaded.keys()].some(({ name }) => name === 'events');
  const hint = hasEvents ? [`A field is data->>'${column}' there, and a column in its type's table.`] : [];
  return new AfterlogError(
    'invalid_argument',
    [`There is no column ${quote(column)} where it is used.`, ...lists, ...hint].join(' '),
  );
}
