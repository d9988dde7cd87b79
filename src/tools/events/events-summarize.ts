import { sumOf } from '../../common/collections.js';
import { formatInstant, joinNotes } from '../../common/text.js';
import { severityOf } from '../../events/levels.js';
import { select } from '../../query/filter.js';
import { GROUPED_FIELDS, type MessagePattern } from '../../query/patterns/grouper.js';
import { bySeverity } from '../../query/patterns/ranking.js';
import { Summary } from '../../query/patterns/summary.js';
import { briefFilter, filterOf, includeImported, maxBytesOr, name, rowCount } from '../parameters.js';
import { firstRowsWithin, fit } from '../results/budget.js';
import { explainEmpty } from '../results/empty-result.js';
import { echoFilter, UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { compareRuns, patternRow } from './compare-runs.js';

const DEFAULT_BYTES = 4000;
/** A message this rare tells of something that happened, such as a reload, and not of routine. */
const RARE_COUNT = 3;

/** When trouble began and ended. The routine goes without, to leave room for more patterns. */
function timesOf({ level, status, count, firstAt, lastAt }: MessagePattern) {
  if (count > RARE_COUNT && !status && severityOf(level) < severityOf('warning')) return undefined;
  return { firstAt: formatInstant(firstAt), lastAt: lastAt > firstAt ? formatInstant(lastAt) : undefined };
}

/** The patterns that are not shown, and how many of them are errors, so that none is missed unawares. */
function leftOut(patterns: MessagePattern[], ungrouped: number) {
  return {
    morePatterns: patterns.length || undefined,
    moreErrorPatterns: patterns.filter(({ level }) => level === 'error' || level === 'fatal').length || undefined,
    moreMessages: sumOf(patterns, ({ count }) => count) + ungrouped || undefined,
  };
}

export const eventsSummarize = defineTool({
  name: 'events_summarize',
  module: 'events',
  description: `Skim a log: counts by type and level, and message patterns, errors first. Read an exampleId with query_events id. With mark and against (an earlier mark): what is new, gone or changed. ${UNTRUSTED}`,
  input: {
    ...briefFilter,
    includeImported,
    against: name().optional(),
    count: rowCount(100),
    maxBytes: maxBytesOr(DEFAULT_BYTES),
  },
  uses: ['log'],
  async handler(args, { log, signal }) {
    const { against, count, maxBytes } = args;
    const applied = filterOf(args);
    if (against !== undefined) return compareRuns(log, { filter: applied, against, count, maxBytes, signal });
    const selection = select(applied);
    const summary = new Summary();
    await log.scan(selection, { order: 'any', fields: GROUPED_FIELDS, signal }, (event) => {
      if (!selection.passesOver(event)) summary.add(event);
      return true;
    });

    const { matched, levels, messages, withoutMessage } = summary;
    const patterns = messages.patterns();
    const types = firstRowsWithin(
      [...summary.types].sort(([, a], [, b]) => b - a),
      maxBytes / 4,
    );
    const notes = [
      messages.ungrouped > 0 && 'Too many different messages to keep, so counts may be low. Narrow the filter.',
      withoutMessage > 0 &&
        `The patterns leave out ${withoutMessage} of the log records, which have no text in "message".`,
    ];
    const header = {
      matched,
      types: Object.fromEntries(types),
      moreTypes: summary.types.size - types.length || undefined,
      levels: levels.size > 0 ? Object.fromEntries(levels) : undefined,
      historyLost: log.lost(selection),
      note: matched === 0 ? await explainEmpty(log, selection, { signal }) : joinNotes(notes),
      filter: echoFilter(applied, maxBytes),
    };
    const rows = patterns.slice(0, count).map((pattern) => ({ ...patternRow(pattern, maxBytes), ...timesOf(pattern) }));
    return fit(rows, maxBytes, (shown) => ({
      ...header,
      ...leftOut(patterns.slice(shown.length), messages.ungrouped),
      patterns: shown.toSorted(bySeverity),
    }));
  },
});
