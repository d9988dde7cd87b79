import type { Summary } from './summary.js';

/** One fight: its best recording, and the recordings that other sources made of it. */
export interface Recordings {
  primary: Summary;
  others: Summary[];
}

/** Two machines' clocks, and two recorders' ideas of when a pull begins, differ by up to about this much. */
const SKEW_MS = 2000;

const endOf = (summary: Summary) => summary.startedAt + summary.durationMs;
const agree = <Value>(a: Value | undefined, b: Value | undefined) => a === undefined || b === undefined || a === b;

function isSameFight(a: Summary, b: Summary): boolean {
  if (a.source === b.source || !agree(a.game, b.game) || !agree(a.territoryId, b.territoryId)) return false;
  const overlapMs = Math.min(endOf(a), endOf(b)) - Math.max(a.startedAt, b.startedAt);
  if (overlapMs + SKEW_MS < Math.min(a.durationMs, b.durationMs) / 2) return false;
  if (a.bossId !== undefined && a.bossId === b.bossId) return true;
  // Two groups can be in the same duty at the same time, so whoever is named must be shared.
  if (a.players.length > 0 && b.players.length > 0)
    return a.players.some(({ id }) => b.players.some((other) => other.id === id));
  return a.territoryId !== undefined && a.territoryId === b.territoryId;
}

function fullestFirst(a: Summary, b: Summary): number {
  return Number(a.partialStart) - Number(b.partialStart) || b.eventCount - a.eventCount || (a.id < b.id ? -1 : 1);
}

/** Groups recordings by fight, newest fight first. A source adds at most one recording to a fight. */
export function mergeRecordings(summaries: Summary[]): Recordings[] {
  const groups: Summary[][] = [];
  let overlapping: Summary[][] = [];
  for (const summary of summaries.toSorted((a, b) => a.startedAt - b.startedAt || (a.id < b.id ? -1 : 1))) {
    overlapping = overlapping.filter((group) => group.some((other) => endOf(other) + SKEW_MS >= summary.startedAt));
    const group = overlapping.find(
      (others) =>
        others.every((other) => other.source !== summary.source) && others.some((other) => isSameFight(other, summary)),
    );
    if (group) group.push(summary);
    else {
      const alone = [summary];
      groups.push(alone);
      overlapping.push(alone);
    }
  }
  return groups.reverse().flatMap((group) => {
    const [primary, ...others] = group.sort(fullestFirst);
    return primary ? [{ primary, others }] : [];
  });
}
