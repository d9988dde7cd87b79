import { createHash } from 'node:crypto';
import { z } from 'zod';

const REMEMBERED = 200;

/**
 * Which items of a list without a cursor are recorded already, in bounded space: the newest by key, and all the older
 * ones by `floor`, the latest time among them.
 */
export const seenSchema = z.object({ floor: z.number(), recent: z.array(z.tuple([z.string(), z.number()])) });
export type Seen = z.output<typeof seenSchema>;

export interface Dated {
  key: string;
  time: number;
}

/** Oldest first. */
export function unseen<Item extends Dated>({ floor, recent }: Seen, items: Item[]): Item[] {
  const keys = new Set(recent.map(([key]) => key));
  return items.filter(({ key, time }) => time > floor && !keys.has(key)).sort((a, b) => a.time - b.time);
}

export function withSeen({ floor, recent }: Seen, items: Dated[]): Seen {
  const all = [...recent, ...items.map(({ key, time }): [string, number] => [key, time])].sort((a, b) => a[1] - b[1]);
  const forgotten = all.splice(0, Math.max(0, all.length - REMEMBERED));
  return { floor: Math.max(floor, forgotten.at(-1)?.[1] ?? floor), recent: all };
}

/** Stands in for a text that is too long, or too private, to remember. */
export const digestOf = (text: string) => createHash('sha256').update(text).digest('base64');
