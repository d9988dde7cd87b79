import { AfterlogError } from '../../common/errors.js';
import { isPattern } from '../../query/conditions.js';
import { select } from '../../query/filter.js';
import { filter, filterOf } from '../parameters.js';
import { explainEmpty } from '../results/empty-result.js';
import { explainMisread, suspectsIn } from '../results/misread-filter.js';
import { defineTool } from '../tool.js';

export const eventsDelete = defineTool({
  name: 'events_delete',
  module: 'recorder',
  description:
    'Delete matching events from the disk for good, archives included. Check the filter with events_stats first.',
  input: filter,
  uses: ['deleter', 'log'],
  async handler(args, { deleter, log, signal }) {
    const applied = filterOf(args);
    if (Object.keys(applied).length === 0) {
      throw new AfterlogError(
        'invalid_argument',
        'events_delete needs a filter. To delete everything, name every kind.',
      );
    }
    // A bad comparison, or a pattern that is too slow, must be refused before the deletion starts.
    const selection = select(applied);
    const risky = suspectsIn(applied).filter(({ matchesTooMuch }) => matchesTooMuch);
    const misread = await explainMisread(log, risky, signal);
    if (misread) throw new AfterlogError('invalid_argument', `Nothing was deleted: ${misread}`);
    if (selection.parsed.conditions.some(isPattern))
      await log.scan(selection, { order: 'any', fields: [], signal }, () => true);
    const counts = await deleter.delete(applied);
    const isEmpty = counts.deleted + counts.deletedFromArchives === 0;
    return { ...counts, note: isEmpty ? await explainEmpty(log, selection, { signal }) : undefined, filter: applied };
  },
});
