// Paging through a list that is all at hand. The packet tools keep DalamudMCP's keys for it.
import { natural } from './parameters.js';

export const offset = natural().default(0);

/** Where the next page starts, or null after the last. */
export const nextCursor = (start: number, shown: number, total: number) =>
  start + shown < total ? start + shown : null;

/** The part of a result that says whether rows were left out, and how to get them. */
export function paged(start: number, shown: number, total: number) {
  const nextOffset = nextCursor(start, shown, total) ?? undefined;
  return { hasMore: nextOffset !== undefined, nextOffset };
}
