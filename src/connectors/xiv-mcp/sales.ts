import { z } from 'zod';
import { parseInstant } from '../../common/time.js';
import type { EventInput } from '../../events/event.js';
import type { Attempt } from '../runtime/attempt.js';
import { type Seen, unseen, withSeen } from '../runtime/seen.js';

const HOUR_MS = 3_600_000;
const WEEK_HOURS = 168;
const YEAR_HOURS = 8760;

export const salesSchema = z.object({ notices: z.array(z.unknown()) });

const noticeSchema = z.object({
  when: z.string().transform(parseInstant).pipe(z.number()),
  item: z.unknown(),
  hq: z.boolean().catch(false),
  quantity: z.number(),
  gil: z.number(),
});

/** Before the first reading, a week counts as history. */
export const noSalesSeen = (now: number): Seen => ({ floor: now - WEEK_HOURS * HOUR_MS, recent: [] });

/** Far enough back for every notice that is not yet recorded, however long the recorder was away. */
export function salesWindow({ floor }: Seen, now: number): { since_hours: number } {
  return { since_hours: Math.min(YEAR_HOURS, Math.max(1, Math.ceil((now - floor) / HOUR_MS))) };
}

/** Notices have no ids. Two that read alike are two sales, so each is known by its content and its number among those. */
export function newSales(seen: Seen, notices: unknown[], attempt: Attempt): { seen: Seen; events: EventInput[] } {
  const counts = new Map<string, number>();
  const sales = notices
    .flatMap((notice) => attempt('A sale', () => [noticeSchema.parse(notice)]))
    .map(({ when, ...data }) => {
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
