import { quote } from '../../common/errors.js';
import { joinNotes } from '../../common/text.js';
import { dataOf, numeric, statusOf, text } from '../fields.js';
import { CONDITION_FIELDS, CONDITION_TYPES, conditionsAt } from './condition.js';
import { eventsToLoad, type Fight } from './fight.js';
import { lastSeen, NO_POSITIONS_NOTE, POSITION_FIELDS, type TrackPoint, tracksOf } from './positions.js';
import { type Actor, findActors, labelOf, rootOwnerOf } from './roster.js';
import { STATUS_FIELDS, STATUS_TYPES, Statuses, type StatusSpan } from './statuses.js';

export const STATE_EVENTS = eventsToLoad(
  [...STATUS_TYPES, ...CONDITION_TYPES],
  `${STATUS_FIELDS} ${POSITION_FIELDS} ${CONDITION_FIELDS}`,
);

/** A position older than this comes with its time. FFXIV reports each player's every 3 s. */
const FRESH_POSITION_MS = 3500;

/**
 * For a game that does not say, as FFXIV does not: a debuff comes from the other side, or from nobody. A lasting status
 * from nobody that was there before the pull is a bonus such as a guild's.
 */
function looksLikeDebuff(span: StatusSpan, source: Actor | undefined, target: Actor): boolean {
  if (!source) return !target.enemy && (span.sinceMs >= 0 || span.expiresMs < Infinity);
  return source.enemy !== target.enemy || rootOwnerOf(source).hostile !== rootOwnerOf(target).hostile;
}

function describeStatus(span: StatusSpan, fight: Fight, statuses: Statuses, target: Actor, atMs: number) {
  const data = dataOf(span.event);
  const source = fight.roster.get(span.sourceId);
  const stated = typeof data.debuff === 'boolean' ? data.debuff : statuses.statedDebuff(span.statusId);
  return {
    id: span.statusId,
    name: span.name,
    stacks: numeric(data.stacks),
    debuff: (stated ?? looksLikeDebuff(span, source, target)) || undefined,
    sourceName: source === target ? undefined : source?.name,
    sinceMs: numeric(span.sinceMs),
    remainingMs: numeric(span.expiresMs - atMs),
  };
}

function describePosition(seen: TrackPoint | undefined, atMs: number) {
  const positionAtMs = seen && atMs - seen.atMs > FRESH_POSITION_MS ? seen.atMs : undefined;
  return { position: seen && { x: seen.x, y: seen.y }, positionAtMs };
}

/** A status is asked for by its id, or by part of its name. */
const isStatus = (wanted: string, id: string | undefined, name: string | undefined) =>
  id?.toLowerCase() === wanted.toLowerCase() || name?.toLowerCase().includes(wanted.toLowerCase()) === true;

interface StateQuery {
  atMs: number;
  actor?: string;
  /** Only this status, and only its bearers. */
  status?: string;
  /** Only debuffs, and only their bearers. */
  debuffs?: boolean;
  /** Only the living players who do not have this status. */
  lacking?: string;
}

/** What a reader of `stateAt` should know of its result. */
export function stateNote({ events, summary }: Fight, { status, lacking, debuffs }: StateQuery): string | undefined {
  const known = events.filter(({ type }) => type.startsWith('status_')).map(dataOf);
  const isUnknown = (wanted: string) => !known.some((data) => isStatus(wanted, statusOf(data), text(data.statusName)));
  const notes = [
    ...[status, lacking].map(
      (wanted) => wanted !== undefined && isUnknown(wanted) && `Nobody had a status ${quote(wanted)} in this fight.`,
    ),
    lacking !== undefined && summary.deaths > 0 && 'Players who are dead at that moment are left out.',
    debuffs &&
      known.every((data) => data.debuff === undefined) &&
      'The game does not mark debuffs, so these are the statuses from the other side or from nobody.',
    !summary.hasPositions && summary.mark !== 'tracker' && NO_POSITIONS_NOTE,
  ];
  return joinNotes(notes);
}

/** Everyone's HP, position, statuses and casts at an instant: the boss, then the players, then the rest. */
export function stateAt(fight: Fight, { atMs, actor, status, debuffs, lacking }: StateQuery) {
  const conditions = conditionsAt(fight, atMs);
  const statuses = new Statuses(fight);
  const tracks = tracksOf(fight);
  const { bossId, players } = fight.summary;
  const playerIds = new Set(players.map((player) => player.id));
  const rank = ({ id, enemy }: Actor) => (id === bossId ? 0 : playerIds.has(id) ? 1 : enemy ? 2 : 3);
  const asked = actor === undefined ? undefined : findActors([fight], actor);
  return [...(asked ?? fight.roster.all())]
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((candidate) => {
      const { removed, ...condition } = conditions.get(candidate.id) ?? {};
      const all = statuses.at(candidate.id, atMs).map((span) => describeStatus(span, fight, statuses, candidate, atMs));
      if (lacking !== undefined) {
        const isConcerned = asked !== undefined || (playerIds.has(candidate.id) && !condition.dead);
        if (!isConcerned || all.some(({ id, name }) => isStatus(lacking, id, name))) return [];
      }
      const active = all.filter(
        ({ id, name, debuff }) => (status === undefined || isStatus(status, id, name)) && (!debuffs || debuff),
      );
      const isActive = active.length > 0 || (candidate.tookPart && conditions.has(candidate.id));
      const matters = asked !== undefined || rank(candidate) <= 1 || (isActive && !removed && !condition.dead);
      const wantsBearers = status !== undefined || (debuffs && asked === undefined && lacking === undefined);
      if (wantsBearers ? active.length === 0 : !matters) return [];
      const position = describePosition(lastSeen(tracks.get(candidate.id), atMs), atMs);
      return [{ ...labelOf(candidate), ...condition, ...position, statuses: active }];
    });
}
