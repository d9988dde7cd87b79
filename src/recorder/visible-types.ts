import { select } from '../events/filter.js';
import { type Hiding, hasChannels, hidesStream } from '../events/hiding.js';
import type { TypeSummary } from '../store/inventory.js';
import { mergeFields } from '../store/type-table.js';
import type { EventLog } from './event-log.js';

const EVENTS_SAMPLED = 100;

/** The store's totals take no notice of channels, so a type that has them is counted again, as its reader sees it. */
async function recount(log: EventLog, stored: TypeSummary): Promise<TypeSummary[]> {
  const selection = select({ kinds: [stored.kind], types: [stored.type] });
  let count = 0;
  await log.scan(selection, { order: 'any', fields: [] }, () => ++count > 0);
  if (count === stored.count) return [stored];
  const { events } = await log.page({ selection, newestFirst: true, count: EVENTS_SAMPLED, maxBytes: Infinity });
  if (!events[0]) return [];
  const fields = mergeFields(
    [],
    events.flatMap(({ data }) => Object.keys(data ?? {})),
  );
  return [{ ...stored, count, fields, lastReceivedAt: events[0].timestamp }];
}

export async function visibleTypes(log: EventLog, stored: TypeSummary[], hiding: Hiding): Promise<TypeSummary[]> {
  const visible: TypeSummary[] = [];
  for (const type of stored.filter((candidate) => !hidesStream(hiding, candidate))) {
    visible.push(...(hasChannels(type) && hiding.channels.length > 0 ? await recount(log, type) : [type]));
  }
  return visible;
}
