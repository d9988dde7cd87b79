import { z } from 'zod';
import { AfterlogError, quote } from '../../common/errors.js';
import { Aggregation, type Group } from '../../query/aggregation.js';
import { select } from '../../query/filter.js';
import { filter, filterOf, includeImported, maxBytes, positive, rowCount } from '../parameters.js';
import { fit } from '../results/budget.js';
import { echoFilter, misspeltTypeNote, paged } from '../results/paging.js';
import { defineTool } from '../tool.js';

const MAX_GROUP_BY = 8;

function missingFieldNote(field: string | undefined, groups: Group[]): string | undefined {
  if (field === undefined || groups.some(({ sum }) => sum !== undefined)) return undefined;
  return `No match has a number at ${quote(field)}; recorder_status lists fields.`;
}

export const eventsStats = defineTool({
  name: 'events_stats',
  module: 'events',
  description:
    'Count matching events, and get sum, min, max and avg of a numeric field, by group. Largest first, or in time order with bucketMs.',
  input: {
    ...filter,
    includeImported,
    field: z.string().optional().describe('Path in data, such as amount'),
    groupBy: z.array(z.string()).max(MAX_GROUP_BY).optional().describe('type, kind, source, subject or paths in data'),
    bucketMs: positive().optional().describe('A time series: each key has its bucket start'),
    percentiles: z.array(z.number().min(0).max(100)).optional(),
    count: rowCount(1000),
    offset: positive().optional(),
    maxBytes,
  },
  uses: ['log'],
  async handler(args, { log, signal }) {
    const { field, groupBy = [], bucketMs, percentiles, count, offset = 0, maxBytes } = args;
    if (percentiles && field === undefined) {
      throw new AfterlogError('invalid_argument', 'events_stats: percentiles need a field.');
    }
    const applied = filterOf(args);
    const selection = select(applied);
    const aggregation = new Aggregation({ field, groupBy, bucketMs, percentiles });
    await log.scan(selection, { order: 'any', fields: aggregation.fields, signal }, (event) => {
      if (!selection.passesOver(event)) aggregation.add(event);
      return true;
    });

    const all = aggregation.groups();
    const note = all.length === 0 ? misspeltTypeNote(applied) : missingFieldNote(field, all);
    const metadata = {
      historyLost: log.lost(selection),
      groupCount: all.length,
      note,
      filter: echoFilter(applied, maxBytes),
    };
    return fit(all.slice(offset, offset + count), maxBytes, (groups) => ({
      matched: aggregation.matched,
      ...paged(offset, groups.length, all.length),
      ...metadata,
      groups,
    }));
  },
});
