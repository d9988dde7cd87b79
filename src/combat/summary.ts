import { z } from 'zod';
import type { Data, NewEvent } from '../events/event.js';
import { BOUNDING_MARKS } from './split/marks.js';

export const OUTCOMES = ['kill', 'wipe', 'unknown'] as const;

/** How long after a fight's end its last hits and deaths may still arrive. FFXIV reports a death 2 s late. */
export const TRAIL_MS = 5000;

/** How many of each a summary lists. */
export const LISTED = { players: 100, enemyNames: 30 };

/** An arena's teams, as the recording player sees them. */
const TEAMS = ['ours', 'theirs'] as const;
export type Team = (typeof TEAMS)[number];

export const participantsSchema = z.object({
  /** Players, and actors of unknown role. */
  players: z.array(z.object({ id: z.string(), name: z.string().optional(), team: z.enum(TEAMS).optional() })),
  enemyNames: z.array(z.string()),
  /** Enemies were told from players without `actor` events, so an undeclared actor that is not in `players` is one. */
  hasInferredEnemies: z.literal(true).optional(),
});

/** A boss fight inside a longer one, such as a Mythic+ key. */
export const segmentSchema = z.object({
  name: z.string().optional(),
  fromMs: z.number(),
  toMs: z.number().optional(),
  outcome: z.enum(OUTCOMES).optional(),
});

/** What `combat_progress` needs of a boss pull's events. It is worked out after the pull, and kept with the summary. */
const reviewSchema = z.object({
  /** How often the boss became untargetable. WoW does not log that. */
  breaks: z.number().optional(),
  /** The boss's last cast, and how many times it had cast that. */
  lastCast: z.object({ name: z.string(), ordinal: z.number() }).optional(),
  /** `ability` is absent if no hit accounts for the death. */
  firstDeath: z.object({ name: z.string(), elapsedMs: z.number(), ability: z.string().optional() }).optional(),
});

export const summarySchema = z.object({
  id: z.string(),
  source: z.string(),
  game: z.string().optional(),
  zone: z.string().optional(),
  name: z.string().optional(),
  outcome: z.enum(OUTCOMES),
  /** The kind of `combat_start` that bounds the fight, if the game sent one. */
  mark: z.enum(BOUNDING_MARKS).optional(),
  /** The game's own number for it. */
  difficulty: z.number().optional(),
  /** Absent while the fight runs. */
  trash: z.boolean().optional(),
  review: reviewSchema.optional(),
  /** The release that stored it, if that decoded less than this one. */
  storedBy: z.literal('0.1.0').optional(),
  startedAt: z.number(),
  /** Absent, as is `endReason`, while the fight runs. */
  endedAt: z.number().optional(),
  durationMs: z.number(),
  endReason: z.string().optional(),
  territoryId: z.number().optional(),
  jobId: z.number().optional(),
  partialStart: z.boolean(),
  bossId: z.string().optional(),
  /** The lowest that the boss's HP fell. */
  bossHpPercent: z.number().optional(),
  /** Where several bosses were fought together: each one's lowest HP, and that of them all. */
  bosses: z.array(z.object({ name: z.string(), hpPercent: z.number().optional() })).optional(),
  combinedHpPercent: z.number().optional(),
  deaths: z.number(),
  eventCount: z.number(),
  /** Events that the source said it had lost. Afterlog itself drops none. */
  droppedEvents: z.number(),
  /** Events deleted from the archive afterwards. `eventCount` excludes them; the other figures still include them. */
  deletedEvents: z.number().optional(),
  /** Outages of the source during the fight. */
  gaps: z.number().optional(),
  /** The source mixed clocks during the fight. The events of each other clock are in a fight of their own. */
  mixedClocks: z.literal(true).optional(),
  /** Its events hold the lines of the game's log. */
  hasRawLines: z.literal(true).optional(),
  hasPositions: z.literal(true).optional(),
  segments: z.array(segmentSchema).optional(),
  imported: z.literal(true).optional(),
  ...participantsSchema.shape,
});

export type Participants = z.infer<typeof participantsSchema>;
export type PullReview = z.infer<typeof reviewSchema>;
export type FightSummary = z.infer<typeof summarySchema>;

/** Checks only enough to tell a fight's summary from another archive's: a list reads a thousand of them. */
export function isFightSummary(value: Data): value is FightSummary {
  return typeof value.id === 'string' && typeof value.startedAt === 'number' && Array.isArray(value.players);
}

/** The summary without its lists of actors, which are kept for searching and are too long for a page. */
export function brief({
  players,
  enemyNames: _,
  hasInferredEnemies,
  hasPositions,
  review,
  trash,
  ...rest
}: FightSummary) {
  const namesOf = (team: Team) => players.filter((player) => player.team === team).map(({ id, name }) => name ?? id);
  const teams = players[0]?.team && { ours: namesOf('ours'), theirs: namesOf('theirs') };
  return { ...rest, trash: trash || undefined, playerCount: players.length, teams };
}

export function encounterEvent(type: 'encounter_start' | 'encounter_end', summary: FightSummary): NewEvent {
  const { id, source, imported, ...details } = brief(summary);
  const { game, zone, name, territoryId, startedAt, partialStart } = details;
  const data = type === 'encounter_end' ? details : { game, zone, name, territoryId, startedAt, partialStart };
  return {
    timestamp: type === 'encounter_end' ? startedAt + summary.durationMs : startedAt,
    source,
    kind: 'recorder',
    type,
    subject: id,
    data: { encounterId: id, ...data },
    ...(imported && { imported }),
  };
}
