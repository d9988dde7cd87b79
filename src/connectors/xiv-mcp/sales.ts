import { z } from 'zod';
import { maybe } from '../../common/schemas.js';
import { parseInstant } from '../../common/time.js';
import type { EventInput } from '../../events/event.js';
import { type Seen, unseen, withSeen } from '../runtime/seen.js';

const HOUR_MS = 3_600_000;
const WEEK_HOURS = 168;
const YEAR_HOURS = 8760;

export const salesSchema = z.object({ notices: z.array(z.unknown()) });

export const saleSchema = z.object({
  when: z.string().transform(parseInstant).pipe(z.number()),
  item: z.unknown(),
  hq: z.boolean().catch(false),
  quantity: z.number(),
  // The plugin finds the sum by the word for gil, which it does not know in Chinese or Korean.
  gil: maybe(z.number()),
});
export type Sale = z.output<typeof saleSchema>;

/** The starting state, with which the first poll imports the past week's sales. */
export const noSalesSeen = (now: number): Seen => ({ floor: now - WEEK_HOURS * HOUR_MS, recent: [] });

/** A window that covers every unrecorded sale, however long the recorder was stopped. */
export function salesWindow({ floor }: Seen, now: number): { since_hours: number } {
  return { since_hours: Math.min(YEAR_HOURS, Math.max(1, Math.ceil((now - floor) / HOUR_MS))) };
}

/** Sale notices have no ids, and two sales can be identical, so the key is the content plus an occurrence number. */
export function newSales(seen: Seen, notices: Sale[]): { seen: Seen; events: EventInput[] } {
  const counts = new Map<string, number>();
  const sales = notices.map(({ when, ...data }) => {
    const content = JSON.stringify([when, data]);
    counts.set(content, (counts.get(content) ?? 0) + 1);
    return { key: `${content} ${counts.get(content)}`, time: when, data };
  });
  const fresh = unseen(seen, sales);
  return {
    seen: withSeen(seen, fresh),
    events: fresh.map(({ time, data }) => ({ type: 'sale', timestamp: time, data })),
  };
}
