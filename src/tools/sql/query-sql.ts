import { z } from 'zod';
import { AfterlogError } from '../../common/errors.js';
import { traits } from '../arguments.js';
import { framing } from '../packets/packet-filter.js';
import { briefFilter, filterOf, includeImported, maxBytes } from '../parameters.js';
import { clip, fit, jsonBytes } from '../results/budget.js';
import { UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';

const MAX_SQL_LENGTH = 100_000;

export const sqlInput = {
  sql: z
    .string()
    .register(traits, { freeText: true })
    .refine((sql) => sql.length <= MAX_SQL_LENGTH, `at most ${MAX_SQL_LENGTH} characters`)
    .optional(),
  ...briefFilter,
  includeImported,
  encounterIds: z.array(z.string()).optional().describe('Read these fights, not the log'),
  sessionId: z.string().optional().describe('Adds packets, and a table per layout'),
  framing,
};

/** Cuts the long values of a row that does not fit by itself, and keeps it a list. */
function cutToFit(row: unknown[], maxBytes: number): unknown[] {
  let cut = row;
  for (let length = 2 ** 20; jsonBytes(cut) > maxBytes && length >= 8; length /= 2)
    cut = row.map((value) => clip(value, length));
  return cut;
}

export const querySql = defineTool({
  name: 'query_sql',
  module: 'events',
  description: `One DuckDB SELECT over events, fights, deaths and a table per type (fields as columns). The filter narrows what loads. Without sql: the tables and examples. ${UNTRUSTED}`,
  input: { ...sqlInput, maxBytes },
  aliases: { query: 'sql', encounterId: 'encounterIds' },
  uses: ['log', 'encounters', 'captures', 'packetCatalog'],
  async handler({ sql, encounterIds, sessionId, framing, maxBytes, ...given }, { signal, ...facets }) {
    // Loaded here, so that a recorder that is never asked SQL does not pay for it.
    const { listTables, runSql } = await import('./run-sql.js');
    const scope = { filter: filterOf(given), encounterIds, sessionId, framing };
    if (sql === undefined) return listTables(facets, scope, maxBytes);

    const { columns, rows, rowCount, historyLost, note } = await runSql(facets, scope, sql, maxBytes, signal);
    const reply = (shown: unknown[][], isCut = false) => {
      const shortened = isCut ? 'Long values are cut: raise maxBytes, or select less.' : undefined;
      return { columns, rows: shown, rowCount, hasMore: shown.length < rowCount, historyLost, note, shortened };
    };
    const [first] = rows;
    if (!first || jsonBytes(reply([first])) <= maxBytes) return fit(rows, maxBytes, reply);
    const cut = reply([cutToFit(first, maxBytes - jsonBytes(reply([], true)))], true);
    if (jsonBytes(cut) <= maxBytes) return cut;
    throw new AfterlogError(
      'limit_exceeded',
      `A row of ${columns.length} columns does not fit in ${maxBytes} bytes. Raise maxBytes, or select less.`,
    );
  },
});
