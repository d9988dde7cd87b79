// Finds what a statement reads, in the tree that DuckDB's json_serialize_sql gives.
import { AfterlogError, quote } from '../common/errors.js';
import { type Data, isData } from '../events/event.js';

/** All names but `spellings` are in lower case. */
export interface Reads {
  tables: string[];
  /** Those that a `*`, or the like, reads whole. */
  wholeTables: string[];
  /** Every name that may be a column's. */
  names: string[];
  /** The names of tables and columns as they are written. */
  spellings: string[];
  /** The names that the statement gives its own subqueries. */
  ownTables: string[];
  /** Set for a statement that only shows the first or last rows of a table, so that the rest need not be loaded. */
  sample?: { count: number; newestFirst: boolean };
}

/** The others read files or settings, or take a table's name as text. */
const TABLE_FUNCTIONS = ['range', 'generate_series', 'unnest', 'json_each', 'json_tree'];

const listAt = (node: unknown, key: string): unknown[] => (isData(node) && Array.isArray(node[key]) ? node[key] : []);
const lower = (name: unknown) => String(name).toLowerCase();
const at = (node: unknown, ...path: string[]) =>
  path.reduce((value, key) => (isData(value) ? value[key] : undefined), node);

function* nodesIn(value: unknown, isEntered: (node: Data) => boolean = () => true): Iterable<Data> {
  if (isData(value)) yield value;
  if (typeof value !== 'object' || value === null || (isData(value) && !isEntered(value))) return;
  for (const child of Object.values(value)) yield* nodesIn(child, isEntered);
}

/** The nodes of one SELECT, without those of its subqueries. */
const ownNodes = (select: Data) => [...nodesIn(select, (node) => node === select || node.type !== 'SELECT_NODE')];

const isTable = (node: Data) => node.type === 'BASE_TABLE';

function wholeTablesOf(select: Data, bareNames: Set<string>): string[] {
  const nodes = ownNodes(select);
  const stars = nodes.filter(
    ({ type, ref_type }) => type === 'STAR' || type === 'POSITIONAL_REFERENCE' || ref_type === 'NATURAL',
  );
  const isWhole = (table: Data) => {
    const name = lower(table.alias || table.table_name);
    // A table's name alone stands for its whole row.
    if (bareNames.has(name) || listAt(table, 'column_name_alias').length > 0) return true;
    return stars.some(({ relation_name }) => !relation_name || lower(relation_name) === name);
  };
  return nodes.filter((node) => isTable(node) && isWhole(node)).map(({ table_name }) => lower(table_name));
}

function sampleOf(select: unknown, nodes: Data[]): Reads['sample'] {
  const isPlain = ({ class: kind, type }: Data) =>
    (kind === undefined && type !== 'DISTINCT_MODIFIER' && type !== 'JOIN') ||
    /^(STAR|COLUMN_REF|CONSTANT)$/.test(String(kind));
  const isUnfiltered =
    ['where_clause', 'having', 'qualify', 'sample'].every((key) => !at(select, key)) &&
    !at(select, 'from_table', 'sample') &&
    listAt(select, 'group_expressions').length === 0 &&
    at(select, 'aggregate_handling') === 'STANDARD_HANDLING' &&
    at(select, 'from_table', 'type') === 'BASE_TABLE';
  const hasOwnNames = nodes.some(
    (node) => (node.class && node.alias) || listAt(node, 'map').length + listAt(node, 'column_name_alias').length > 0,
  );
  if (!isUnfiltered || hasOwnNames || !nodes.every(isPlain)) return undefined;
  const limit = listAt(select, 'modifiers').find((modifier) => at(modifier, 'type') === 'LIMIT_MODIFIER');
  const [count, offset = 0] = ['limit', 'offset'].map((key) => at(limit, key, 'value', 'value'));
  const orders = listAt(select, 'modifiers').flatMap((modifier) => listAt(modifier, 'orders'));
  const isById = orders.every((order) => lower(at(order, 'expression', 'column_names')) === 'id');
  if (!isById || typeof count !== 'number' || typeof offset !== 'number') return undefined;
  return { count: count + offset, newestFirst: at(orders[0], 'type') === 'DESCENDING' };
}

/** Throws `invalid_argument` unless the tree is that of one SELECT. */
export function readsOf(tree: unknown): Reads {
  const refuse = (message: string) => new AfterlogError('invalid_argument', message);
  const statements = listAt(tree, 'statements');
  if (at(tree, 'error_type') === 'parser') {
    throw refuse(
      `${at(tree, 'error_message')}. The dialect is DuckDB's: a name such as "from" or "a-b" needs double quotes.`,
    );
  }
  if (statements.length !== 1)
    throw refuse(
      'Give one SELECT statement: nothing can be changed through SQL. A PIVOT must list its values with IN (…).',
    );
  const nodes = [...nodesIn(statements[0])];
  for (const node of nodes) {
    const name = node.type === 'TABLE_FUNCTION' && lower(at(node, 'function', 'function_name'));
    if (name && !TABLE_FUNCTIONS.includes(name)) {
      throw refuse(
        `${quote(name)} is not available: only what is recorded can be read. Table functions are ${TABLE_FUNCTIONS.join(', ')}.`,
      );
    }
    if (node.type === 'SHOW_REF' && !node.query) throw refuse('To list the tables, leave sql out.');
  }
  const references = nodes.map((node) => listAt(node, 'column_names').map(lower));
  const bareNames = new Set(references.filter(({ length }) => length === 1).flat());
  const selects = nodes.filter(({ type }) => type === 'SELECT_NODE');
  return {
    tables: [...new Set(nodes.filter(isTable).map(({ table_name }) => lower(table_name)))],
    wholeTables: selects.flatMap((select) => wholeTablesOf(select, bareNames)),
    names: [...new Set([...references.flat(), ...nodes.flatMap((node) => listAt(node, 'using_columns').map(lower))])],
    spellings: [
      ...new Set(
        nodes.flatMap((node) =>
          [node.table_name ?? [], listAt(node, 'column_names'), listAt(node, 'using_columns')].flat(),
        ),
      ),
    ].map(String),
    ownTables: nodes.flatMap((node) =>
      [...listAt(node.cte_map, 'map').map((cte) => at(cte, 'key')), node.cte_name].map(lower),
    ),
    sample: sampleOf(at(statements[0], 'node'), nodes),
  };
}
