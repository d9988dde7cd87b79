import { type Command, Option } from 'commander';
import type { ResultOf } from '../../tools/owner-actions.js';
import type { RecorderAccess } from '../access.js';
import { existingConfigOptionsOf, withAccess } from '../data-directory.js';
import { BYTE_ORDER_MARK, csvRow } from '../export/csv.js';
import { commaList, withFilter } from '../options.js';
import { complain, formatCount, inform, print, printJson, table } from '../terminal.js';
import { textOf } from '../tool-arguments.js';

interface Options {
  format: 'table' | 'csv' | 'json';
  encounter?: string[];
  capture?: string;
}

type Rows = Pick<ResultOf<'sql'>, 'columns' | 'rows'>;

/** `table` would round a number, and put separators into an id or a time. */
const cellText = (value: unknown) =>
  value === null ? '' : typeof value === 'object' ? JSON.stringify(value) : String(value);

const PRINTERS: Record<Options['format'], (result: Rows) => Promise<void>> = {
  table: ({ columns, rows }) => {
    const areNumeric = columns.map((_, column) => rows.some((row) => typeof row[column] === 'number'));
    return print(
      table(
        columns,
        rows.map((row) => row.map(cellText)),
        areNumeric,
      ),
    );
  },
  csv: ({ columns, rows }) => write(BYTE_ORDER_MARK + [columns, ...rows].map(csvRow).join('')),
  json: printJson,
};

const write = (text: string) => new Promise<void>((resolve) => process.stdout.write(text, () => resolve()));

async function printTables(access: RecorderAccess, scope: object, { format }: Options): Promise<void> {
  const listing = await access.call('query_sql', { ...scope, maxBytes: 1 << 20 });
  if (format === 'json' || !('tables' in listing)) return printJson(listing);
  const rows = listing.tables.map(({ name, count = null, columns }) => [name, count, columns.join(', ')]);
  await PRINTERS[format]({ columns: ['table', 'rows', 'columns'], rows });
  for (const line of [listing.note, 'For example:', ...listing.examples]) inform(line);
}

export function sqlCommand(program: Command): void {
  withFilter(program.command('sql').description('run a SELECT over what is recorded'), { hasCursor: false })
    .argument('[statement]', 'the SQL, @file, or - for standard input (default: list the tables)')
    .addOption(new Option('--format <format>', 'how to print the rows').choices(Object.keys(PRINTERS)).default('table'))
    .option('--encounter <ids>', 'read these fights instead of the log', commaList)
    .option('--capture <id>', 'add the table packets, and one for each layout')
    .option('--framing <protocol>', "read the capture as a saved protocol's messages")
    .action(async (statement: string | undefined, options: Options, command: Command) => {
      const { format, encounter: encounterIds, capture: sessionId, ...filter } = options;
      const scope = { ...filter, encounterIds, sessionId };
      const isFile = statement === '-' || statement?.startsWith('@');
      const sql = isFile ? await textOf(statement?.replace(/^@/, '') ?? '') : statement;
      await withAccess(existingConfigOptionsOf(command), async (access) => {
        if (sql === undefined) return printTables(access, scope, options);
        const result = await access.owner('sql', { ...scope, sql });
        await PRINTERS[format](result);
        if (result.note) inform(result.note);
        if (result.historyLost) inform('Some events of these types are no longer stored.');
        if (result.hasMore)
          complain(
            `Only ${formatCount(result.rows.length)} rows fit. Page with LIMIT and OFFSET, or use afterlog export.`,
          );
      });
    });
}
