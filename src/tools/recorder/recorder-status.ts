import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import { VERSION } from '../../common/package.js';
import { select } from '../../query/filter.js';
import { maxBytes } from '../parameters.js';
import { firstRowsWithin, fit } from '../results/budget.js';
import { defineTool } from '../tool.js';

export const recorderStatus = defineTool({
  name: 'recorder_status',
  module: 'recorder',
  description: 'Start here: sources, event types with counts and fields, subscriptions, disk use.',
  input: { types: z.array(z.string()).optional().describe('Describe only these'), maxBytes },
  uses: ['log', 'status'],
  async handler({ types: wanted, maxBytes }, { log, status }) {
    const stored = await log.types();
    const types = stored
      .filter(select({ types: wanted }).admits)
      .map(({ type, kind, count, lastReceivedAt, fields }) => ({
        type,
        kind,
        count,
        lastSeenAt: lastReceivedAt,
        fields,
      }));
    const [allSources, allSubscriptions] = [status.sources(), status.subscriptions()];
    const sources = firstRowsWithin(allSources, maxBytes / 4);
    const subscriptions = firstRowsWithin(allSubscriptions, maxBytes / 8);
    const header = {
      version: VERSION,
      now: Date.now(),
      streamId: log.streamId,
      lastId: log.lastId,
      events: sumOf(stored, ({ count }) => count),
      parkedWaits: log.parkedWaits,
      disk: status.disk(stored),
      moreSources: allSources.length - sources.length || undefined,
      forgottenSources: status.forgottenSources || undefined,
      sources,
      moreSubscriptions: allSubscriptions.length - subscriptions.length || undefined,
      subscriptions,
    };
    return fit(types, maxBytes, (rows) => ({
      ...header,
      moreTypes: types.length - rows.length || undefined,
      types: rows,
    }));
  },
});
