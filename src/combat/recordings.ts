import type { FightSummary } from './summary.js';

/** One fight: its best recording, and the recordings that other sources made of it. */
export interface Recordings {
  primary: FightSummary;
  others: FightSummary[];
}

/** Two machines' clocks, and two recorders' ideas of when a pull begins, differ by up to about this much. */
const SKEW_MS = 2000;
/** A recording this long, next to the longest, has the whole fight. */
const WHOLE_SHARE = 0.8;

const endOf = (summary: FightSummary) => summary.startedAt + summary.durationMs;
const agree = <Value>(a: Value | undefined, b: Value | undefined) => a === undefined || b === undefined || a === b;

function isSameFight(a: FightSummary, b: FightSummary, skewMs: number): boolean {
  const overlapMs = Math.min(endOf(a), endOf(b)) - Math.max(a.startedAt, b.startedAt) + skewMs;
  if (overlapMs <= 0 || overlapMs < Math.min(a.durationMs, b.durationMs) / 2) return false;
  if (!agree(a.game, b.game) || !agree(a.territoryId, b.territoryId)) return false;
  if (a.bossId !== undefined && a.bossId === b.bossId) return true;
  // Two groups can be in the same duty at the same time, so whoever is named must be shared.
  if (a.players.length > 0 && b.players.length > 0)
    return a.players.some(({ id }) => b.players.some((other) => other.id === id));
  return a.territoryId !== undefined && a.territoryId === b.territoryId;
}

/** A source may add a second recording: it cut the fight in two, or was given it twice. Its own clock has no skew. */
function belongsIn(group: FightSummary[], summary: FightSummary): boolean {
  const skewMs = group.some((other) => other.source === summary.source) ? 0 : SKEW_MS;
  return group.some((other) => isSameFight(other, summary, skewMs));
}

/** First those that span the fight, then those that saw its start, then by how much they hold. */
function fullestFirst(group: FightSummary[]): FightSummary[] {
  const longestMs = Math.max(...group.map((summary) => summary.durationMs));
  const lack = ({ durationMs, partialStart }: FightSummary) =>
    2 * Number(durationMs + SKEW_MS < longestMs * WHOLE_SHARE) + Number(partialStart);
  return group.sort((a, b) => lack(a) - lack(b) || b.eventCount - a.eventCount || (a.id < b.id ? -1 : 1));
}

/** Groups recordings by fight, newest fight first. */
export function mergeRecordings(summaries: FightSummary[]): Recordings[] {
  const groups: FightSummary[][] = [];
  let overlapping: FightSummary[][] = [];
  for (const summary of summaries.toSorted((a, b) => a.startedAt - b.startedAt || (a.id < b.id ? -1 : 1))) {
    overlapping = overlapping.filter((group) => group.some((other) => endOf(other) + SKEW_MS >= summary.startedAt));
    const group = overlapping.find((others) => belongsIn(others, summary));
    if (group) group.push(summary);
    else {
      const alone = [summary];
      groups.push(alone);
      overlapping.push(alone);
    }
  }
  return groups.reverse().flatMap((group) => {
    const [primary, ...others] = fullestFirst(group);
    return primary ? [{ primary, others }] : [];
  });
}
