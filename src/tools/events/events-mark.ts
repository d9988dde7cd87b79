import { freeText, name } from '../parameters.js';
import { defineTool } from '../tool.js';

export const eventsMark = defineTool({
  name: 'events_mark',
  module: 'events',
  description: 'Mark the log before you act, then filter by mark.',
  input: { name: name(), note: freeText().optional() },
  uses: ['marker', 'log'],
  async handler({ name, note }, { marker, log }) {
    return { name, lastId: await marker.set(name, note), streamId: log.streamId };
  },
});
