import { z } from 'zod';
import { analyseRows, ROW_FIELDS } from '../../combat/analysis/dalamud-rows.js';
import { dataOf } from '../../combat/fields.js';
import { brief } from '../../combat/summary.js';
import { isData } from '../../events/event.js';
import { actorId, clamped, filter, maxBytes } from '../parameters.js';
import { fitByDroppingKeys, jsonBytes } from '../results/budget.js';
import { defineTool } from '../tool.js';
import { chooseFight, encounterId, slice, sliceOf } from './choose-fight.js';

export const analyzeRecording = defineTool({
  name: 'analyze_combat_recording',
  module: 'combat',
  description:
    "A fight's event counts, actions by source, and timeline. Large unless filtered: to review a fight use combat_deaths and combat_breakdown.",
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
  async handler({ encounterId, maxBytes, ...args }, { encounters, signal }) {
    const query = { ...args, ...sliceOf(args) };
    const { summary, open } = chooseFight(encounters, encounterId);
    const { events, leftOut } = await encounters.eventsToAnalyse(summary, { fields: ROW_FIELDS, slice: query }, signal);
    const { capture } = dataOf(events.find((event) => event.type === 'combat_start'));
    const { actions, timeline, ...counts } = analyseRows(summary, events, query, leftOut);
    const result = {
      analysisVersion: 1,
      encounter: { ...brief(summary), endedAt: summary.endedAt ?? null, endReason: summary.endReason ?? null },
      capture: { source: open ? 'memory' : 'archive', scope: 'all', ...(isData(capture) && capture) },
      ...counts,
      actions,
      timeline,
    };
    while (jsonBytes(result) > maxBytes && actions.length + timeline.length > 0) {
      const cutsActions = jsonBytes(actions) > jsonBytes(timeline);
      (cutsActions ? actions : timeline).pop();
      result[cutsActions ? 'actionsTruncated' : 'timelineTruncated'] = true;
    }
    return fitByDroppingKeys([], maxBytes, ['capture', 'filter', 'encounter', 'eventCounts'], () => result);
  },
});
