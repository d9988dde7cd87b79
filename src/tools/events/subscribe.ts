import { randomUUID } from 'node:crypto';
import { select } from '../../query/filter.js';
import { cursor, filter, filterOf, includeImported, name } from '../parameters.js';
import { explainEmpty } from '../results/empty-result.js';
import { defineTool } from '../tool.js';

export const eventsSubscribe = defineTool({
  name: 'events_subscribe',
  module: 'events',
  description: 'Save a named filter for events_wait. Its position survives restarts and saving again.',
  input: { name: name().optional(), ...filter, includeImported, ...cursor },
  aliases: { subscription: 'name' },
  uses: ['log', 'subscriptions'],
  async handler(args, { log, subscriptions, signal }) {
    const applied = filterOf(args);
    // Reject a malformed comparison now, rather than at every wait.
    const selection = select(applied);
    await log.check(args);
    const subscription = args.name ?? `sub-${randomUUID().slice(0, 8)}`;
    const start = applied.since === undefined ? log.lastId : 0;
    const { created, afterId } = await subscriptions.subscribe(subscription, applied, args.afterId, start);
    const note = await explainEmpty(log, selection, { recentOnly: true, signal });
    return { subscription, created, streamId: log.streamId, lastId: afterId, note, filter: applied };
  },
});

export const eventsUnsubscribe = defineTool({
  name: 'events_unsubscribe',
  module: 'events',
  description: 'Remove a subscription. Its events stay.',
  input: { name: name() },
  aliases: { subscription: 'name' },
  uses: ['subscriptions'],
  handler: async ({ name }, { subscriptions }) => ({
    subscription: name,
    removed: await subscriptions.unsubscribe(name),
  }),
});
