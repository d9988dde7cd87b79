import { AfterlogError, quote } from '../../common/errors.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { checkRoomFor, type PushQueue } from '../../recorder/log/subscriptions.js';
import { clamped, maxBytes, name, rowCount } from '../parameters.js';
import { pageResult, UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { selectPushed, toEntry } from './query-push-data.js';

const selectLive = (key: string) => selectPushed(key, { includeImported: false });

/** A queue is only a cursor into the log, so it cannot overflow. `dropped` is null if retention removed unread events. */
async function totalsOf(log: EventLog, key: string, { cursor, drained }: PushQueue) {
  const selection = selectLive(key);
  let pending = 0;
  await log.scan(selection, { afterId: cursor, order: 'any', fields: [] }, (event) => {
    if (!selection.passesOver(event)) pending++;
    return true;
  });
  return { received: drained + pending, dropped: log.lost(selection, cursor) ? null : 0, pending };
}

export const pluginDataSubscribe = defineTool({
  name: 'plugin_data_subscribe',
  module: 'push',
  description: 'Queue what is pushed under a key from now on, for plugin_data_poll. It never overflows.',
  input: { key: name(), capacity: clamped(1000, 16, 10_000) },
  uses: ['log', 'subscriptions'],
  handler: ({ key, capacity }, { log, subscriptions: { pushQueues } }) =>
    pushQueues.inTurn(async () => {
      const existing = pushQueues.get(key);
      const queue = existing ?? { capacity, cursor: log.lastId, drained: 0 };
      if (!existing) {
        checkRoomFor(pushQueues);
        await pushQueues.set(key, queue);
      }
      const status = existing ? 'already_subscribed' : 'subscribe_success';
      const totals = await totalsOf(log, key, queue);
      return { success: true, status, key, capacity: queue.capacity, cursor: queue.cursor, ...totals };
    }),
});

export const pluginDataPoll = defineTool({
  name: 'plugin_data_poll',
  module: 'push',
  description: `Drain a key's queue, oldest first. A lost reply is not repeated: prefer events_wait with the key as subject. ${UNTRUSTED}`,
  input: { key: name(), maxItems: rowCount(200), maxBytes },
  uses: ['log', 'subscriptions'],
  onlyReads: () => true,
  handler: ({ key, maxItems, maxBytes }, { log, subscriptions: { pushQueues }, signal }) =>
    pushQueues.inTurn(async () => {
      const queue = pushQueues.get(key);
      if (!queue) {
        throw new AfterlogError(
          'not_found',
          `The key ${quote(key)} is not subscribed. Call plugin_data_subscribe first.`,
        );
      }
      const selection = selectLive(key);
      const page = await log.page({ selection, afterId: queue.cursor, count: maxItems, maxBytes, signal });
      const totals = await totalsOf(log, key, queue);
      const result = pageResult(page, maxBytes, toEntry, (position, entries) => ({
        success: true,
        status: entries.length > 0 ? 'data_available' : 'no_data',
        key,
        count: entries.length,
        // Move the cursor past lost history or a gap, so that each is reported only once. Otherwise leave it at the
        // last entry, as DalamudMCP does.
        cursor: position.historyLost || position.gaps ? position.lastId : (entries.at(-1)?.id ?? queue.cursor),
        ...totals,
        pending: Math.max(0, totals.pending - entries.length),
        ...position,
        entries,
      }));
      if (result.cursor !== queue.cursor) {
        await pushQueues.set(key, { ...queue, cursor: result.cursor, drained: queue.drained + result.count });
      }
      return result;
    }),
});

export const pluginDataUnsubscribe = defineTool({
  name: 'plugin_data_unsubscribe',
  module: 'push',
  description: "End a key's queue. Its data stays.",
  input: { key: name() },
  uses: ['subscriptions'],
  handler: ({ key }, { subscriptions: { pushQueues } }) =>
    pushQueues.inTurn(async () => {
      const success = pushQueues.get(key) !== undefined;
      if (success) await pushQueues.set(key, undefined);
      const status = success ? 'unsubscribe_success' : 'not_subscribed';
      return { success, status, key, remainingSubscriptions: pushQueues.list().length };
    }),
});
