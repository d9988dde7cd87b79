import { dataOf, numeric } from '../fields.js';
import { CONDITION_TYPES, conditionsAt } from './condition.js';
import { eventsToLoad, type Fight } from './fight.js';
import { type Actor, findActors, labelOf } from './roster.js';
import { STATUS_FIELDS, STATUS_TYPES, Statuses, type StatusSpan } from './statuses.js';

export const STATE_EVENTS = eventsToLoad(
  [...STATUS_TYPES, ...CONDITION_TYPES],
  `${STATUS_FIELDS} actionId actionName amount hp hpBefore hpAfter maxHp hpInPercent shieldPercent targetable`,
);

function describeStatus(span: StatusSpan, fight: Fight, target: Actor, atMs: number) {
  const data = dataOf(span.event);
  const source = fight.roster.get(span.sourceId);
  return {
    id: span.statusId,
    name: span.name,
    stacks: numeric(data.stacks),
    debuff: data.debuff === true || undefined,
    sourceName: source === target ? undefined : source?.name,
    sinceMs: numeric(span.sinceMs),
    remainingMs: numeric(span.expiresMs - atMs),
  };
}

interface StateQuery {
  atMs: number;
  actor?: string;
  /** Only the bearers of statuses with this id, or with this in their name. */
  status?: string;
}

/** Everyone's HP, statuses and casts at an instant: the boss, then the players, then the rest. */
export function stateAt(fight: Fight, { atMs, actor, status }: StateQuery) {
  const conditions = conditionsAt(fight, atMs);
  const statuses = new Statuses(fight);
  const { bossId, players } = fight.summary;
  const playerIds = new Set(players.map((player) => player.id));
  const rank = ({ id, enemy }: Actor) => (id === bossId ? 0 : playerIds.has(id) ? 1 : enemy ? 2 : 3);
  const asked = actor === undefined ? undefined : findActors([fight], actor);
  const wanted = status?.toLowerCase();
  return [...(asked ?? fight.roster.all())]
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((candidate) => {
      const { removed, ...condition } = conditions.get(candidate.id) ?? {};
      const active = statuses
        .at(candidate.id, atMs)
        .map((span) => describeStatus(span, fight, candidate, atMs))
        .filter(
          ({ id, name }) => wanted === undefined || id.toLowerCase() === wanted || name?.toLowerCase().includes(wanted),
        );
      const isActive = active.length > 0 || (candidate.tookPart && conditions.has(candidate.id));
      const matters = asked !== undefined || rank(candidate) <= 1 || (isActive && !removed && !condition.dead);
      const shown = wanted === undefined ? matters : active.length > 0;
      return shown ? [{ ...labelOf(candidate), ...condition, statuses: active }] : [];
    });
}
