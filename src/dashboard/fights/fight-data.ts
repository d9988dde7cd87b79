import type { ToolResult } from '../../tools/catalog.js';
import { useTool } from '../queries.js';

export type Fight = ToolResult<'combat_recording_list'>['encounters'][number];
export type BreakdownRow = ToolResult<'combat_breakdown'>['rows'][number];
export type Death = ToolResult<'combat_deaths'>['deaths'][number];

export const METRICS = { damage: 'Damage', healing: 'Healing', taken: 'Taken' };

export const nameOf = ({ id, name }: { id: string; name?: string }) => name || (id === 'none' ? 'Unknown' : id);
export const titleOf = (fight: Fight) => fight.name ?? 'Unnamed fight';

/** Only a running fight is polled. */
export const refreshMs = (fight: Fight) => (fight.endedAt === undefined ? 3000 : undefined);

export const useBreakdown = (fight: Fight, args: object) =>
  useTool('combat_breakdown', { encounterIds: [fight.id], ...args }, { everyMs: refreshMs(fight) });

const POINTS = 120;
/** Players act about every 2.5 s, so shorter buckets would show that rhythm instead of the trend. */
const MIN_BUCKET_MS = 3000;

export const bucketMsFor = (durationMs: number) =>
  Math.max(MIN_BUCKET_MS, Math.ceil(durationMs / POINTS / 1000) * 1000);

/** A chart's x values: the fight's start, the middle of each bucket, and the fight's end. */
export function timesOf(durationMs: number, bucketMs: number): number[] {
  const middles = Array.from({ length: Math.ceil(durationMs / bucketMs) }, (_, index) => (index + 0.5) * bucketMs);
  return [0, ...middles.map((ms) => Math.min(ms, durationMs)), durationMs];
}

/** The amount per second at each time in `timesOf`. */
export function useRate(fight: Fight, metric: string, bucketMs: number): (number | null)[] {
  const series = useBreakdown(fight, { metric, bucketMs, by: 'encounter' }).data?.series ?? [];
  return [null, ...series.map((total) => (total * 1000) / bucketMs), null];
}
