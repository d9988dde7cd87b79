import { z } from 'zod';
import { AfterlogError, quote } from '../../common/errors.js';
import { Aggregation } from '../../query/aggregation.js';
import { select, withoutSkipped } from '../../query/filter.js';
import { filter, filterOf, includeImported, maxBytes, positive, rowCount } from '../parameters.js';
import { firstRowsToFill, fit } from '../results/budget.js';
import { explainEmpty } from '../results/empty-result.js';
import { echoFilter, paged } from '../results/paging.js';
import { defineTool } from '../tool.js';

const MAX_GROUP_BY = 8;
/** Every tenth of a percent. */
const MAX_PERCENTILES = 1001;

function missingFieldNote(field: string | undefined, aggregation: Aggregation): string | undefined {
  const { matched, numberCount, unusedKey } = aggregation;
  const lacking = [
    field !== undefined && numberCount === 0 && `a number at ${quote(field)}`,
    unusedKey !== undefined && `a value at groupBy ${quote(unusedKey)}`,
  ].filter(Boolean);
  if (lacking.length > 0) return `No match has ${lacking.join(' or ')}; recorder_status lists fields.`;
  if (field === undefined || numberCount === matched) return undefined;
  return `Only ${numberCount} of the ${matched} matches had a number at ${quote(field)}. The rest are in count alone.`;
}

export const eventsStats = defineTool({
  name: 'events_stats',
  module: 'events',
  description: "Count events, with a field's sum, min, max and avg, by group, largest first.",
  input: {
    ...filter,
    includeImported,
    field: z.string().optional().describe('Path in data, such as amount'),
    groupBy: z.array(z.string()).max(MAX_GROUP_BY).optional().describe('type, kind, source, subject or paths in data'),
    bucketMs: positive().optional().describe('A series in time order, keyed by bucket start'),
    percentiles: z.array(z.number().min(0).max(100)).max(MAX_PERCENTILES).optional(),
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
    await log.scanColumns(selection, { signal }, (block, rows) =>
      aggregation.add(block, withoutSkipped(selection, block, rows)),
    );

    const { groupCount } = aggregation;
    const note =
      groupCount === 0 ? await explainEmpty(log, selection, { signal }) : missingFieldNote(field, aggregation);
    const metadata = {
      historyLost: log.lost(selection),
      groupCount,
      note,
      filter: echoFilter(applied, maxBytes),
    };
    return fit(firstRowsToFill(aggregation.groups(offset, count), maxBytes), maxBytes, (groups) => ({
      matched: aggregation.matched,
      ...paged(offset, groups.length, groupCount),
      ...metadata,
      groups,
    }));
  },
});
