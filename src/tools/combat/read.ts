import { flatRow } from '../../combat/analysis/dalamud-rows.js';
import { select } from '../../query/filter.js';
import { cursor, filter, maxBytes, rowCount } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { explainEmpty } from '../results/empty-result.js';
import { UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { chooseFight, encounterId, slice, sliceOf } from './choose-fight.js';
import { describe } from './recordings.js';

export const recordingRead = defineTool({
  name: 'combat_recording_read',
  module: 'combat',
  description: `Page any fight's events; fromMs 0 skips those before the pull. ${UNTRUSTED}`,
  input: {
    encounterId,
    afterId: cursor.afterId,
    count: rowCount(100),
    types: filter.types,
    where: filter.where,
    ...slice,
    maxBytes,
  },
  uses: ['encounters'],
  async handler(args, { encounters, signal }) {
    const { afterId = 0, count, types, where, maxBytes } = args;
    const { fromMs = -Infinity, toMs = Infinity } = sliceOf(args);
    const fight = chooseFight(encounters, args.encounterId);
    const { summary } = fight;
    const wanted = { types, where, since: summary.startedAt + fromMs, before: summary.startedAt + toMs };
    const events = await encounters.page(summary.id, wanted, afterId, count + 1, signal);
    const rows = events.slice(0, count).map((event) => flatRow(event, summary));
    const note =
      rows.length === 0
        ? await explainEmpty(encounters.reader(summary.id), select({ types, where }), { signal })
        : undefined;
    return fitByDroppingKeys(rows, maxBytes, ['encounter'], (shown) => ({
      lastId: events[shown.length - 1]?.id ?? afterId,
      hasMore: shown.length < events.length,
      archived: !fight.open || undefined,
      note,
      encounter: describe(fight),
      events: shown,
    }));
  },
});
