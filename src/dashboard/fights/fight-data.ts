import { useRef } from 'preact/hooks';
import type { ToolName, ToolResult } from '../../tools/catalog.js';
import { callTool, MAX_RESULT } from '../api.js';
import { useQuery } from '../queries.js';

export type Fight = ToolResult<'combat_recording_list'>['encounters'][number];
export type Breakdown = ToolResult<'combat_breakdown'>;
export type BreakdownRow = Breakdown['rows'][number];
export type Death = ToolResult<'combat_deaths'>['deaths'][number];

export const METRICS = { damage: 'Damage', healing: 'Healing', taken: 'Taken' };
export type Metric = keyof typeof METRICS;
export const isMetric = (name: string): name is Metric => Object.hasOwn(METRICS, name);
export const RATE_NAMES: Record<Metric, string> = { damage: 'DPS', healing: 'HPS', taken: 'DTPS' };

export const REFRESH_MS = 3000;
/** The most that a tool gives. */
export const ALL_ROWS = { count: 10_000 };

export const isRunning = (fight: Fight) => fight.endedAt === undefined;

/**
 * Loads something about a fight, and keeps it true to the fight's heading. A running fight is polled. A finished one
 * can still change, as when its log has grown and is imported again.
 */
export function useFightQuery<Result>(fight: Fight, question: unknown, load: (signal: AbortSignal) => Promise<Result>) {
  const version = isRunning(fight) ? 'running' : [fight.eventCount, fight.durationMs];
  const everyMs = isRunning(fight) ? REFRESH_MS : undefined;
  return useQuery(JSON.stringify([fight.id, version, question]), load, { everyMs });
}

export const useFightTool = <Name extends ToolName>(fight: Fight, tool: Name, args: object) =>
  useFightQuery(fight, [tool, args], (signal) =>
    callTool(tool, { encounterId: fight.id, ...MAX_RESULT, ...args }, signal),
  );

/** The deaths without their recaps. */
export const useDeaths = (fight: Fight) => useFightTool(fight, 'combat_deaths', { ...ALL_ROWS, windowMs: 1 });

/** A breakdown over time. Its buckets grow with a running fight, so each poll works them out anew. */
export function useSeries(fight: Fight, args: object, bucketMsOf: (durationMs: number) => number) {
  const latest = useRef(fight);
  latest.current = fight;
  return useFightQuery(fight, ['series', args], async (signal) => {
    const bucketMs = bucketMsOf(latest.current.durationMs);
    const all = { encounterId: fight.id, ...MAX_RESULT, ...ALL_ROWS, ...args, bucketMs };
    return { ...(await callTool('combat_breakdown', all, signal)), bucketMs };
  });
}

/** WoW strips a victim's auras up to 100 ms before it logs the blow. */
const BEFORE_BLOW_MS = 150;

/** Just before the killing blow. FFXIV reports the death itself seconds later, when everyone has moved on. */
export const lastMomentMs = ({ elapsedMs, killingBlow, noLethalHit }: Death) =>
  Math.max(0, Math.round((!noLethalHit && killingBlow?.elapsedMs) || elapsedMs) - BEFORE_BLOW_MS);
