// What a map of a fight shows at any instant, in a form that can be played without asking for more.
import { getOrCreate } from '../../common/collections.js';
import { type ActorCondition, CONDITION_FIELDS, CONDITION_TYPES, castEndMs, conditionChanges } from './condition.js';
import { eventsToLoad, type Fight } from './fight.js';
import { POSITION_FIELDS, tracksOf } from './positions.js';
import { labelOf } from './roster.js';

export const REPLAY_EVENTS = eventsToLoad(CONDITION_TYPES, `${CONDITION_FIELDS} ${POSITION_FIELDS}`);

/** An actor keeps one position and one HP for each step. A long fight has longer steps, which bounds the result. */
const SHORTEST_STEP_MS = 200;
const MAX_STEPS = 3000;

/** How an actor was from `atMs` until its next state. */
export interface ReplayState extends Pick<ActorCondition, 'hpEstimated' | 'dead' | 'removed'> {
  atMs: number;
  hpPercent?: number;
  casting?: { name?: string; untilMs: number };
}

function stateOf({ hp, maxHp, hpEstimated, dead, removed, casting }: ActorCondition): Omit<ReplayState, 'atMs'> {
  return {
    // Rounded up, so that only no HP at all shows as 0.
    hpPercent: hp !== undefined && maxHp ? Math.min(100, Math.ceil((100 * hp) / maxHp)) : undefined,
    hpEstimated,
    dead,
    removed,
    casting: casting && { name: casting.actionName ?? casting.actionId, untilMs: castEndMs(casting) },
  };
}

function statesOf(fight: Fight): Map<string, ReplayState[]> {
  const states = new Map<string, ReplayState[]>();
  const latest = new Map<string, string>();
  for (const { id, atMs, condition } of conditionChanges(fight, fight.lastMs)) {
    const state = stateOf(condition);
    const key = JSON.stringify(state);
    if (latest.get(id) !== key) getOrCreate(states, id, (): ReplayState[] => []).push({ atMs, ...state });
    latest.set(id, key);
  }
  for (const own of states.values()) own.sort((a, b) => a.atMs - b.atMs);
  return states;
}

/** The players, then the enemies who took part. Pets are left out, as is anyone whom the log never places. */
export function replayOf(fight: Fight) {
  const { bossId, bosses = [], durationMs } = fight.summary;
  const stepMs = Math.max(SHORTEST_STEP_MS, durationMs / MAX_STEPS);
  const endsStep = (point: { atMs: number }, next?: { atMs: number }) =>
    !next || Math.floor(next.atMs / stepMs) > Math.floor(point.atMs / stepMs);
  const [tracks, allStates] = [tracksOf(fight), statesOf(fight)];
  const playerIds = new Set(fight.summary.players.map(({ id }) => id));
  const actors = fight.roster.all().flatMap((actor) => {
    const track = (tracks.get(actor.id) ?? []).filter(({ atMs }) => atMs <= fight.lastMs);
    const states = allStates.get(actor.id) ?? [];
    // A friendly NPC with no HP is a marker of the game's, not an ally.
    const isAlly = !actor.owner && (actor.role !== 'npc' || states.some(({ hpPercent }) => hpPercent));
    const isShown = playerIds.has(actor.id) || (actor.tookPart && (actor.enemy || isAlly));
    if (!isShown || track.length === 0) return [];
    // FFXIV's invisible units have a boss's name too, but nobody hurts them.
    const isTwin =
      bosses.some(({ name }) => name === actor.name) && states.some(({ hpPercent = 100 }) => hpPercent < 100);
    return {
      ...labelOf(actor),
      enemy: actor.enemy,
      isBoss: actor.enemy && (actor.id === bossId || isTwin),
      track: track.filter((point, index) => endsStep(point, track[index + 1])),
      // A death keeps its exact time.
      states: states.filter(
        (state, index) => endsStep(state, states[index + 1]) || state.dead !== states[index - 1]?.dead,
      ),
    };
  });
  return actors.sort(
    (a, b) => Number(a.enemy) - Number(b.enemy) || Number(a.hostile ?? false) - Number(b.hostile ?? false),
  );
}

export type ReplayActor = ReturnType<typeof replayOf>[number];
