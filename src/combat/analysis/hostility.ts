/** What one `actor` event said of an actor's side, and when. */
export interface Declaration {
  atMs: number;
  hostile: unknown;
}

/**
 * An actor's side over a whole fight, if it was declared. The last word will not do: a beaten boss may turn friendly,
 * and a mind-controlled player is hostile for a while. So an NPC is hostile if it ever was, and others are what they
 * were for most of the time.
 */
export function wasHostile(declarations: Declaration[], isNpc: boolean, durationMs: number): boolean | undefined {
  const heldMs = new Map<unknown, number>();
  const within = (atMs: number) => Math.min(Math.max(atMs, 0), durationMs);
  let side: unknown;
  for (const [index, { atMs, hostile }] of declarations.entries()) {
    side = hostile ?? side;
    const lengthMs = within(declarations[index + 1]?.atMs ?? Infinity) - within(atMs);
    heldMs.set(side, (heldMs.get(side) ?? 0) + lengthMs);
  }
  const [hostileMs = 0, friendlyMs = 0, neutralMs = 0] = [true, false, undefined].map((key) => heldMs.get(key));
  if (isNpc && hostileMs > 0) return true;
  if (isNpc && neutralMs > friendlyMs) return undefined;
  if (hostileMs !== friendlyMs) return hostileMs > friendlyMs;
  return typeof side === 'boolean' ? side : undefined;
}
