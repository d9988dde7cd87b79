// Tells boss pulls from trash. A wrong "trash" costs a year of history and a wrong "boss" only some room, so doubt
// counts for the boss.
import type { RecordedEvent } from '../../events/event.js';
import { type EventsToLoad, eventsToLoad } from '../analysis/fight.js';
import { actorOf, dataOf, numeric } from '../fields.js';
import { givenIdOf, markOf, outcomeOf } from '../split/marks.js';
import type { FightSummary } from '../summary.js';

/** What a fight showed besides its summary. */
interface Evidence {
  /** The game declared the end, as FFXIV does for a duty's victory or wipe. */
  hasDeclaredEnd: boolean;
  /** Another recorder cut the fight out, and wrote its marks. */
  isPrecut: boolean;
  maxHpOf(actorId: string): number | undefined;
}

/** An unmarked boss has at least this many times the HP of the toughest player. */
const BOSS_HP_FACTOR = 10;
const QUICKEST_KILL_MS = 30_000;
/** Where HP is unknown, only a fight's length is left to go by. */
const LONG_FIGHT_MS = 60_000;

function looksLikeBoss({ outcome, players, bossId, durationMs }: FightSummary, { maxHpOf }: Evidence): boolean {
  if (outcome === 'wipe' && players.length > 1) return true;
  const bossHp = bossId === undefined ? undefined : maxHpOf(bossId);
  const playerHp = Math.max(0, ...players.map(({ id }) => maxHpOf(id) ?? 0));
  if (!bossHp || !playerHp) return durationMs >= LONG_FIGHT_MS;
  return bossHp >= BOSS_HP_FACTOR * playerHp && (outcome !== 'kill' || durationMs >= QUICKEST_KILL_MS);
}

/** Whether a finished fight was neither a boss pull nor a match, a key or a tabletop fight. */
export function isTrash(summary: FightSummary, evidence: Evidence): boolean {
  const { game, mark, outcome, bossId } = summary;
  // DalamudMCP marks every fight, whatever it was against.
  if (evidence.isPrecut && game === 'ffxiv') return !looksLikeBoss(summary, evidence);
  if (mark || evidence.hasDeclaredEnd) return false;
  // WoW marks its bosses, except in client 3.3.5, whose ids are numbers. A match has a result and no NPC for an enemy.
  if (game === 'wow' && !bossId?.startsWith('0x')) return summary.enemyNames.length > 0 || outcome === 'unknown';
  return !looksLikeBoss(summary, evidence);
}

export const EVIDENCE_EVENTS: EventsToLoad = eventsToLoad(
  ['combat_start', 'combat_end'],
  'mark outcome encounterId difficulty maxHp',
);

/** The keys that the summary of a fight stored by Afterlog 0.1.0 lacks, from its `EVIDENCE_EVENTS`. */
export function classify(summary: FightSummary, events: RecordedEvent[]): Partial<FightSummary> {
  const dataOfType = (type: string) => events.filter((event) => event.type === type).map(dataOf);
  const [start = {}] = dataOfType('combat_start').filter((data) => markOf(data) === summary.mark);
  const actors = dataOfType('actor').filter(({ maxHp }) => numeric(maxHp));
  const maxHps = new Map(actors.map((data) => [actorOf(data), numeric(data.maxHp)]));
  const trash = isTrash(summary, {
    hasDeclaredEnd: dataOfType('combat_end').some((data) => markOf(data) !== 'flag' || outcomeOf(data)),
    isPrecut: givenIdOf(start) !== undefined,
    maxHpOf: (id) => maxHps.get(id),
  });
  return { trash, difficulty: numeric(start.difficulty), storedBy: '0.1.0' };
}
