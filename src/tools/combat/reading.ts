import { z } from 'zod';
import { analyseRows, flatRow, ROW_FIELDS } from '../../combat/analysis/rows.js';
import { dataOf } from '../../combat/fields.js';
import { asGiven } from '../../combat/id-test.js';
import { brief } from '../../combat/summary.js';
import { isData } from '../../events/event.js';
import { fit, jsonBytes } from '../budget.js';
import { UNTRUSTED } from '../paging.js';
import { actorId, clamped, cursor, filter, maxBytes, rowCount } from '../parameters.js';
import { defineTool } from '../tool.js';
import { checkSlice, chooseFight, encounterId, slice } from './choosing.js';
import { describe } from './recordings.js';

export const recordingRead = defineTool({
  name: 'combat_recording_read',
  module: 'combat',
  description: `Page a fight's events, running or finished. ${UNTRUSTED}`,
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
    const { afterId = 0, count, types, where, fromMs = -Infinity, toMs = Infinity, maxBytes } = args;
    checkSlice(args);
    const encounter = chooseFight(encounters, args.encounterId);
    const { summary } = encounter;
    const wanted = { types, where, since: summary.startedAt + fromMs, before: summary.startedAt + toMs };
    const events = await encounters.page(summary.id, wanted, afterId, count + 1, signal);
    const rows = events.slice(0, count).map((event) => flatRow(event, summary));
    return fit(rows, maxBytes, (shown) => ({
      lastId: events[shown.length - 1]?.id ?? afterId,
      hasMore: shown.length < events.length,
      archived: !encounter.open || undefined,
      encounter: describe(encounter),
      events: shown,
    }));
  },
});

export const analyzeRecording = defineTool({
  name: 'analyze_combat_recording',
  module: 'combat',
  description: "A fight's event counts, its actions by source with ids and gaps, and a timeline. No damage totals.",
  input: {
    encounterId,
    ...slice,
    sourceId: actorId().optional(),
    actionId: actorId().optional(),
    types: filter.types,
    maxTimelineEvents: z
      .int()
      .default(80)
      .transform((count) => Math.min(300, Math.max(0, count))),
    maxActions: clamped(32, 1, 100),
    maxBytes,
  },
  uses: ['encounters'],
  async handler({ encounterId, maxBytes, ...query }, { encounters, signal }) {
    checkSlice(query);
    const { summary, open } = chooseFight(encounters, encounterId);
    const events = await encounters.events(summary.id, { fields: ROW_FIELDS }, signal);
    const { capture } = dataOf(events.find((event) => event.type === 'combat_start'));
    const { fromMs = null, toMs = null, sourceId, actionId } = query;
    const { actions, timeline, ...counts } = analyseRows(summary, events, query);
    const result = {
      analysisVersion: 1,
      encounter: { ...brief(summary), endedAt: summary.endedAt ?? null, endReason: summary.endReason ?? null },
      capture: { source: open ? 'memory' : 'archive', scope: 'all', ...(isData(capture) && capture) },
      filter: {
        fromMs,
        toMs,
        sourceId: sourceId ? asGiven(sourceId) : null,
        actionId: actionId ? asGiven(actionId) : null,
      },
      ...counts,
      actions,
      timeline,
    };
    while (jsonBytes(result) > maxBytes && actions.length + timeline.length > 0) {
      const cutsActions = jsonBytes(actions) > jsonBytes(timeline);
      (cutsActions ? actions : timeline).pop();
      result[cutsActions ? 'actionsTruncated' : 'timelineTruncated'] = true;
    }
    return result;
  },
});
