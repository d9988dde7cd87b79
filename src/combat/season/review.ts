// How far a pull got and what went wrong first, with no script for its boss.
import type { RecordedEvent } from '../../events/event.js';
import type { DeathReport } from '../analysis/deaths/deaths.js';
import { type EventsToLoad, eventsToLoad, type Fight } from '../analysis/fight.js';
import { untargetablePeriods } from '../analysis/intervals.js';
import { dataOf, sourceOf, text } from '../fields.js';
import type { FightSummary, PullReview } from '../summary.js';

/** FFXIV's bosses cast through invisible units of the same name, several at once. Those count as one cast. */
const SAME_CAST_MS = 1000;
const CAST_FIELDS = 'actionId actionName targetable';

export const CAST_BAR_EVENTS = eventsToLoad(['cast_start', 'targetable'], CAST_FIELDS);

function isByBoss({ bossId, name, bosses }: FightSummary, event: Pick<RecordedEvent, 'data'>): boolean {
  const data = event.data ?? {};
  if (bosses?.some((boss) => boss.name === data.sourceName)) return true;
  return (bossId !== undefined && sourceOf(data) === bossId) || (name !== undefined && data.sourceName === name);
}

export const showsCastBars = ({ summary, events }: Fight) =>
  events.some((event) => event.type === 'cast_start' && isByBoss(summary, event));

/** For a boss that shows no cast bar. Its auto-attacks say nothing of how far a pull got. */
export function instantCastEvents(summary: FightSummary): EventsToLoad {
  return {
    ...eventsToLoad([], CAST_FIELDS),
    types: ['cast'],
    only: {
      fields: ['sourceId', 'sourceName', 'actionName'],
      holds: (event) => isByBoss(summary, event) && !/^(attack|melee)$/i.test(text(dataOf(event).actionName) ?? ''),
    },
  };
}

function lastCastOf(fight: Fight, untilMs: number): PullReview['lastCast'] {
  const casts = new Map<string, { ordinal: number; atMs: number }>();
  let last: PullReview['lastCast'];
  for (const event of fight.events) {
    if ((event.type !== 'cast_start' && event.type !== 'cast') || !isByBoss(fight.summary, event)) continue;
    const name = text(dataOf(event).actionName) ?? text(dataOf(event).actionId);
    const atMs = fight.elapsedMs(event);
    if (name === undefined || atMs < 0 || atMs > untilMs) continue;
    const earlier = casts.get(name) ?? { ordinal: 0, atMs: -Infinity };
    if (atMs - earlier.atMs <= SAME_CAST_MS) continue;
    last = { name, ordinal: earlier.ordinal + 1 };
    casts.set(name, { ordinal: last.ordinal, atMs });
  }
  return last;
}

function firstDeathOf({ id, name = id, elapsedMs, killingBlow: blow }: DeathReport): PullReview['firstDeath'] {
  return { name, elapsedMs, ability: blow?.lethal === false ? undefined : blow?.actionName };
}

/** `fight` has the events of the boss's casts. `lastDeathMs` is when the last player died. */
export function reviewPull(fight: Fight, firstDeath: DeathReport | undefined, lastDeathMs?: number): PullReview {
  const { game, outcome, durationMs, deaths, players } = fight.summary;
  // A boss with nobody left to fight resets, which is no break.
  const isAllDead = outcome === 'wipe' && deaths >= players.length;
  const untilMs = Math.min(durationMs, (isAllDead ? lastDeathMs : undefined) ?? Infinity);
  const breaks = untargetablePeriods(fight).filter(
    ({ fromMs, toMs }) => fromMs > 0 && fromMs < untilMs && (outcome !== 'kill' || toMs < durationMs),
  );
  return {
    breaks: game === 'wow' ? undefined : breaks.length,
    lastCast: lastCastOf(fight, untilMs),
    firstDeath: firstDeath && firstDeathOf(firstDeath),
  };
}
