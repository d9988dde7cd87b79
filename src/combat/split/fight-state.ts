import { z } from 'zod';
import type { Outcome } from '../../events/payloads.js';
import { type FightSummary, OUTCOMES, type Participants, segmentSchema, summarySchema, TRAIL_MS } from '../summary.js';
import { type Boss, bossSchema, enemySchema, isScenery, lowestHpPercent } from './boss.js';

export const fightStateSchema = z.object({
  ...summarySchema.pick({
    id: true,
    source: true,
    game: true,
    zone: true,
    name: true,
    mark: true,
    difficulty: true,
    startedAt: true,
    territoryId: true,
    jobId: true,
    partialStart: true,
    deaths: true,
    eventCount: true,
    droppedEvents: true,
    gaps: true,
    mixedClocks: true,
    hasRawLines: true,
    hasPositions: true,
    imported: true,
  }).shape,
  givenId: z.string().optional(),
  /** The game's combat flag, if it has shown one. */
  flag: z.enum(['up', 'down']).optional(),
  /** The time of the latest hit or mark. Heals and chat do not keep a fight open. */
  activeAt: z.number(),
  latestAt: z.number(),
  boss: bossSchema.optional(),
  enemies: z.array(enemySchema).default([]),
  /** In an arena, the dead players of both teams. */
  deadIds: z.array(z.string()).optional(),
  /** How many of our players are alive, and the ids of the dead. */
  standing: z.number(),
  fallenIds: z.array(z.string()),
  segments: z.array(segmentSchema),
  /** Closed only because its log ended. It resumes if more of that log is imported. */
  paused: z.literal(true).optional(),
  /** Closed only because the event with this id was far off in time. It resumes if the source returns to its clock. */
  leftAtId: z.number().optional(),
  /** A key that was closed only because the player left its dungeon, as for a repair. It resumes if they return. */
  away: z.literal(true).optional(),
  /** The time of the first event of another clock since the fight's own last event. */
  otherClockAt: z.number().optional(),
  /** The end that the game declared. The fight stays open for `trailMs` more, for late hits and deaths. */
  end: z.object({ at: z.number(), reason: z.string(), outcome: z.enum(OUTCOMES), trailMs: z.number() }).optional(),
});

export type FightState = z.infer<typeof fightStateSchema>;

export interface SplitSettings {
  /** Without a hit for this long, a fight that nothing marks is over. Longer than a boss's longest transition. */
  idleMs: number;
  /** The same for a fight that the game says is still running, in case its end was lost. */
  silenceMs: number;
}

/** The outcome that the deaths imply, for a game that declares none. */
export function outcomeFromDeaths(fight: FightState): Outcome {
  if (fight.boss?.dead) return 'kill';
  return fight.standing === 0 && fight.fallenIds.length > 0 ? 'wipe' : 'unknown';
}

const isHeldOpen = (fight: FightState) => fight.mark !== undefined || fight.flag === 'up';

/** How long the fight stays open after its last activity. */
export function timeoutMs(fight: FightState, settings: SplitSettings): number {
  if (fight.end) return fight.end.trailMs;
  if (fight.mark === 'tracker') return Infinity;
  if (isHeldOpen(fight)) return settings.silenceMs;
  // A dropped combat flag with the boss alive may be a phase transition; with no boss, the fight is over.
  const looksOver = outcomeFromDeaths(fight) !== 'unknown' || (fight.flag === 'down' && !fight.boss);
  return looksOver ? Math.min(TRAIL_MS, settings.idleMs) : settings.idleMs;
}

export function reasonFor(outcome: Outcome): string {
  return { kill: 'victory', wipe: 'wipe', unknown: 'combat_exit' }[outcome];
}

/** The end of a fight that the game did not declare over. `cause` is the reason unless the fight shows a better one. */
export function impliedEnd(fight: FightState, cause: string): NonNullable<FightState['end']> {
  // A dead boss is not a kill while the game says that the fight goes on.
  const fromDeaths = outcomeFromDeaths(fight);
  const outcome = isHeldOpen(fight) && fromDeaths === 'kill' ? 'unknown' : fromDeaths;
  const settled = !isHeldOpen(fight) && (outcome !== 'unknown' || fight.flag === 'down');
  return { at: fight.activeAt, reason: settled ? reasonFor(outcome) : cause, outcome, trailMs: 0 };
}

/** Scenery is no boss, unless the game named the fight after it or declared it a duty's end. */
function bossOf({ boss, enemies, name, mark, end }: FightState): Boss | undefined {
  const isConfirmed = (name !== undefined && boss?.name === name) || (end !== undefined && !mark);
  return isConfirmed || !isScenery(enemies.find(({ id }) => id === boss?.id)) ? boss : undefined;
}

export function summarise(fight: FightState, participants: Participants, end = fight.end): FightSummary {
  const { startedAt } = fight;
  const boss = bossOf(fight);
  return {
    id: fight.id,
    source: fight.source,
    game: fight.game,
    zone: fight.zone,
    name: fight.name ?? boss?.name ?? fight.zone,
    outcome: end?.outcome ?? 'unknown',
    mark: fight.mark,
    difficulty: fight.difficulty,
    startedAt,
    endedAt: end?.at,
    durationMs: (end?.at ?? fight.latestAt) - startedAt,
    endReason: end?.reason,
    territoryId: fight.territoryId,
    jobId: fight.jobId,
    partialStart: fight.partialStart,
    bossId: boss?.id,
    bossHpPercent: lowestHpPercent(boss),
    deaths: fight.deaths,
    eventCount: fight.eventCount,
    droppedEvents: fight.droppedEvents,
    gaps: fight.gaps,
    mixedClocks: fight.mixedClocks,
    hasRawLines: fight.hasRawLines,
    hasPositions: fight.hasPositions,
    segments: fight.segments.length > 0 ? fight.segments.map((segment) => ({ ...segment })) : undefined,
    imported: fight.imported,
    players: [...participants.players],
    enemyNames: [...participants.enemyNames],
    hasInferredEnemies: participants.hasInferredEnemies,
  };
}
