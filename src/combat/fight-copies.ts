import type { FightSummary } from './summary.js';

/** One fight that was stored more than once, usually by different sources: the most complete copy, and the rest. */
export interface FightCopies {
  primary: FightSummary;
  others: FightSummary[];
}

/** How much two copies of one fight can differ in their start, from clock skew and from what counts as the pull. */
const SKEW_MS = 2000;
/** A copy counts as complete if it lasts at least this share of the longest. */
const WHOLE_SHARE = 0.8;

const endOf = (summary: FightSummary) => summary.startedAt + summary.durationMs;
const agree = <Value>(a: Value | undefined, b: Value | undefined) => a === undefined || b === undefined || a === b;

function isSameFight(a: FightSummary, b: FightSummary, skewMs: number): boolean {
  const overlapMs = Math.min(endOf(a), endOf(b)) - Math.max(a.startedAt, b.startedAt) + skewMs;
  if (overlapMs <= 0 || overlapMs < Math.min(a.durationMs, b.durationMs) / 2) return false;
  if (!agree(a.game, b.game) || !agree(a.territoryId, b.territoryId)) return false;
  if (a.bossId !== undefined && a.bossId === b.bossId) return true;
  // Two groups can be in the same duty at the same time, so copies that list players must have one in common.
  if (a.players.length > 0 && b.players.length > 0)
    return a.players.some(({ id }) => b.players.some((other) => other.id === id));
  return a.territoryId !== undefined && a.territoryId === b.territoryId;
}

/** One source can also store a fight twice. No skew is allowed then, since both copies used the same clock. */
function isCopyOf(group: FightSummary[], summary: FightSummary): boolean {
  const skewMs = group.some((other) => other.source === summary.source) ? 0 : SKEW_MS;
  return group.some((other) => isSameFight(other, summary, skewMs));
}

/**
 * Orders copies by whether they span the fight, then whether they saw its start, then whether they have raw lines and
 * positions, as a log that was imported again may, then their number of events.
 */
function mostCompleteFirst(group: FightSummary[]): FightSummary[] {
  const longestMs = Math.max(...group.map((summary) => summary.durationMs));
  const penalty = ({ durationMs, partialStart, hasRawLines, hasPositions }: FightSummary) =>
    8 * Number(durationMs + SKEW_MS < longestMs * WHOLE_SHARE) +
    4 * Number(partialStart) +
    2 * Number(!hasRawLines) +
    Number(!hasPositions);
  return group.sort((a, b) => penalty(a) - penalty(b) || b.eventCount - a.eventCount || (a.id < b.id ? -1 : 1));
}

/** Groups the stored copies of each fight, newest fight first. */
export function groupCopies(summaries: FightSummary[]): FightCopies[] {
  const groups: FightSummary[][] = [];
  let overlapping: FightSummary[][] = [];
  for (const summary of summaries.toSorted((a, b) => a.startedAt - b.startedAt || (a.id < b.id ? -1 : 1))) {
    overlapping = overlapping.filter((group) => group.some((other) => endOf(other) + SKEW_MS >= summary.startedAt));
    const group = overlapping.find((others) => isCopyOf(others, summary));
    if (group) group.push(summary);
    else {
      const alone = [summary];
      groups.push(alone);
      overlapping.push(alone);
    }
  }
  return groups.reverse().flatMap((group) => {
    const [primary, ...others] = mostCompleteFirst(group);
    return primary ? [{ primary, others }] : [];
  });
}
