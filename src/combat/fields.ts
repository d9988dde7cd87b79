// Any producer may push the neutral types with keys missing or mistyped, so every read of `data` goes through here.
import type { Data, NewEvent } from '../events/event.js';

const NO_DATA: Data = Object.freeze({});
const NAME_LENGTH = 128;

export function dataOf(event: NewEvent | undefined): Data {
  return event?.data ?? NO_DATA;
}

/** A name or an id. Numbers count, since many engines number their actors. */
export function text(value: unknown): string | undefined {
  if (typeof value === 'string') return value === '' ? undefined : value.slice(0, NAME_LENGTH);
  return typeof value === 'number' ? String(value) : undefined;
}

/** A number within the safe range, so that no sum reaches infinity, which JSON cannot store. */
export function numeric(value: unknown): number | undefined {
  return typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : undefined;
}

export function amountOf(data: Data): number {
  return numeric(data.amount) ?? 0;
}

// Where a producer gives no id, the name stands in for it.
export const sourceOf = (data: Data) => text(data.sourceId) ?? text(data.sourceName);
export const targetOf = (data: Data) => text(data.targetId) ?? text(data.targetName);
export const actorOf = (data: Data) => text(data.actorId) ?? text(data.name);
export const actionOf = (data: Data) => text(data.actionId) ?? text(data.actionName);
export const statusOf = (data: Data) => text(data.statusId) ?? text(data.statusName);

/** When a status gained at `gainedAt` expires, or infinity if it has no duration. */
export function expiryOf(data: Data, gainedAt: number): number {
  const durationMs = numeric(data.durationMs) ?? 0;
  return durationMs > 0 ? gainedAt + durationMs : Infinity;
}

/** The target's HP after a hit, worked out from the HP before it where the game gives only that. */
export function hpAfterHit(data: Data): number | undefined {
  if (data.instantKill === true) return 0;
  const before = numeric(data.hpBefore);
  return numeric(data.hpAfter) ?? (before === undefined ? undefined : Math.max(0, before - amountOf(data)));
}

/** Where the game reports no overheal, it is what exceeded the HP that the target was last seen to lack. */
export function overhealOf(heal: Data): { overheal: number; estimated: boolean } | undefined {
  const reported = numeric(heal.overheal);
  if (reported !== undefined) return { overheal: reported, estimated: false };
  const [hp, maxHp] = [numeric(heal.hpBefore), numeric(heal.maxHp)];
  if (hp === undefined || !maxHp) return undefined;
  return { overheal: Math.max(0, amountOf(heal) - Math.max(0, maxHp - hp)), estimated: true };
}

export function rounded(value: number, decimals = 1): number {
  return Number(value.toFixed(decimals));
}

export function percent(part: number, whole: number): number {
  return whole > 0 ? rounded((100 * part) / whole) : 0;
}
