import { createHash } from 'node:crypto';
import { z } from 'zod';

const MAX_RECENT = 200;

/**
 * Tracks, in bounded space, which items of a list without a cursor are already recorded. `recent` holds the key and
 * time of the newest items. Every item at or before the time `floor` counts as recorded too.
 */
export const seenSchema = z.object({ floor: z.number(), recent: z.array(z.tuple([z.string(), z.number()])) });
export type Seen = z.output<typeof seenSchema>;

export interface Dated {
  key: string;
  time: number;
}

/** The items that are not yet recorded, oldest first. */
export function unseen<Item extends Dated>({ floor, recent }: Seen, items: Item[]): Item[] {
  const keys = new Set(recent.map(([key]) => key));
  return items.filter(({ key, time }) => time > floor && !keys.has(key)).sort((a, b) => a.time - b.time);
}

export function withSeen({ floor, recent }: Seen, items: Dated[]): Seen {
  const all = [...recent, ...items.map(({ key, time }): [string, number] => [key, time])].sort((a, b) => a[1] - b[1]);
  const forgotten = all.splice(0, Math.max(0, all.length - MAX_RECENT));
  return { floor: Math.max(floor, forgotten.at(-1)?.[1] ?? floor), recent: all };
}

/** A hash to save in place of text that is too long or too private. */
export const digestOf = (text: string) => createHash('sha256').update(text).digest('base64');
