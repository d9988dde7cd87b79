import { AfterlogError } from '../../common/errors.js';
import { select } from '../../query/filter.js';
import { filter, filterOf } from '../parameters.js';
import { defineTool } from '../tool.js';

export const eventsDelete = defineTool({
  name: 'events_delete',
  module: 'recorder',
  description:
    'Delete matching events from the disk for good, archives included. Check the filter with events_stats first.',
  input: filter,
  uses: ['deleter'],
  async handler(args, { deleter }) {
    const applied = filterOf(args);
    if (Object.keys(applied).length === 0) {
      throw new AfterlogError(
        'invalid_argument',
        'events_delete needs a filter. To delete everything, name every kind.',
      );
    }
    // Compile the filter now, so that a bad comparison is refused before the deletion starts.
    select(applied);
    return { ...(await deleter.delete(applied)), filter: applied };
  },
});
