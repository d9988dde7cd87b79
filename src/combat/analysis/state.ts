import type { Data } from '../../events/event.js';
import { getOrCreate } from '../../events/maps.js';
import { actionOf, actorOf, dataOf, hpAfterHit, numeric, sourceOf, targetOf, text } from '../fields.js';
import { type Fight, needing } from './fight.js';
import { type Actor, findActors, labelOf } from './roster.js';
import { STATUS_FIELDS, STATUS_TYPES, Statuses, type StatusSpan } from './statuses.js';

export const STATE_NEEDS = needing(
  [...STATUS_TYPES, 'cast_start', 'cast_stop', 'cast', 'hp', 'damage', 'heal', 'death', 'targetable'],
  `${STATUS_FIELDS} actionId actionName amount hp hpBefore hpAfter maxHp hpInPercent shieldPercent targetable`,
);

/** An HP that the game reported is trusted over one worked out from a hit for this long. */
const FRESH_MS = 5000;
/** A cast whose end was not recorded is over after its length and this much, or at the latest after the second. */
const CAST_SLACK_MS = 1000;
const LONGEST_CAST_MS = 15_000;

interface Condition {
  hp?: number;
  maxHp?: number;
  /** When `hp` was read. */
  hpAtMs?: number;
  hpEstimated?: true;
  hpInPercent?: true;
  shieldPercent?: number;
  dead?: true;
  untargetable?: true;
  removed?: true;
  casting?: { actionId?: string; actionName?: string; targetName?: string; sinceMs: number; durationMs?: number };
}

function readHp(condition: Condition, hp: number | undefined, data: Data, atMs: number, estimated?: true): void {
  condition.maxHp = numeric(data.maxHp) ?? condition.maxHp;
  const holdsBetter = estimated && !condition.hpEstimated && atMs - (condition.hpAtMs ?? -Infinity) < FRESH_MS;
  if (hp === undefined || holdsBetter || (estimated && condition.dead)) return;
  condition.hp = hp;
  condition.hpAtMs = atMs;
  condition.hpEstimated = estimated;
  condition.hpInPercent = data.hpInPercent === true || undefined;
  if (hp > 0) condition.dead = undefined;
}

function readEffect(condition: Condition, data: Data, atMs: number, isHit: boolean): void {
  const reported = numeric(data.hpAfter);
  if (reported !== undefined) readHp(condition, reported, data, atMs);
  else readHp(condition, isHit ? hpAfterHit(data) : numeric(data.hpBefore), data, atMs, true);
}

type Change = [subjectOf: (data: Data) => string | undefined, (condition: Condition, data: Data, atMs: number) => void];

function endCast(condition: Condition, data: Data): void {
  if (actionOf(data) === undefined || actionOf(data) === condition.casting?.actionId) condition.casting = undefined;
}

const CHANGES = new Map<string, Change>(
  Object.entries({
    actor: [
      actorOf,
      (condition, data, atMs) => readHp(Object.assign(condition, { removed: undefined }), numeric(data.hp), data, atMs),
    ],
    actor_removed: [actorOf, (condition) => Object.assign(condition, { removed: true })],
    hp: [
      actorOf,
      (condition, data, atMs) => {
        readHp(condition, numeric(data.hp), data, atMs);
        condition.shieldPercent = (numeric(data.shieldPercent) ?? condition.shieldPercent) || undefined;
      },
    ],
    damage: [targetOf, (condition, data, atMs) => readEffect(condition, data, atMs, true)],
    heal: [targetOf, (condition, data, atMs) => readEffect(condition, data, atMs, false)],
    death: [
      targetOf,
      (condition, _, atMs) => {
        Object.assign(condition, { dead: true, hp: 0, hpAtMs: atMs, hpEstimated: undefined, casting: undefined });
      },
    ],
    targetable: [
      actorOf,
      (condition, data) => Object.assign(condition, { untargetable: data.targetable === false || undefined }),
    ],
    cast_start: [
      sourceOf,
      (condition, data, sinceMs) => {
        const [actionName, targetName] = [text(data.actionName), text(data.targetName)];
        condition.casting = {
          actionId: actionOf(data),
          actionName,
          targetName,
          sinceMs,
          durationMs: numeric(data.durationMs),
        };
        condition.dead = undefined;
      },
    ],
    cast_stop: [sourceOf, endCast],
    cast: [sourceOf, (condition, data) => endCast(Object.assign(condition, { dead: undefined }), data)],
  } satisfies Record<string, Change>),
);

function conditionsAt(fight: Fight, instantMs: number): Map<string, Condition> {
  const conditions = new Map<string, Condition>();
  for (const event of fight.events) {
    const change = CHANGES.get(event.type);
    const atMs = fight.elapsedMs(event);
    const id = change && atMs <= instantMs ? change[0](dataOf(event)) : undefined;
    if (id !== undefined)
      change?.[1](
        getOrCreate(conditions, id, () => ({})),
        dataOf(event),
        atMs,
      );
  }
  for (const condition of conditions.values()) {
    const { sinceMs = 0, durationMs = LONGEST_CAST_MS } = condition.casting ?? {};
    if (instantMs > sinceMs + durationMs + CAST_SLACK_MS) condition.casting = undefined;
  }
  return conditions;
}

function describeStatus(span: StatusSpan, fight: Fight, bearer: Actor, atMs: number) {
  const data = dataOf(span.event);
  const source = fight.roster.get(span.sourceId);
  return {
    id: span.statusId,
    name: span.name,
    stacks: numeric(data.stacks),
    debuff: data.debuff === true || undefined,
    sourceName: source === bearer ? undefined : source?.name,
    sinceMs: numeric(span.sinceMs),
    remainingMs: numeric(span.expiresMs - atMs),
  };
}

export interface StateQuery {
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
  const asked = actor === undefined ? undefined : findActors([fight.roster], actor);
  const wanted = status?.toLowerCase();
  return [...(asked ?? fight.roster.all())]
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((candidate) => {
      const { removed, ...condition } = conditions.get(candidate.id) ?? {};
      const borne = statuses
        .at(candidate.id, atMs)
        .map((span) => describeStatus(span, fight, candidate, atMs))
        .filter(
          ({ id, name }) => wanted === undefined || id.toLowerCase() === wanted || name?.toLowerCase().includes(wanted),
        );
      const isPresent = candidate.tookPart && conditions.has(candidate.id) && !removed && !condition.dead;
      const shown =
        wanted === undefined
          ? asked || rank(candidate) <= 1 || isPresent || (borne.length > 0 && !removed && !condition.dead)
          : borne.length > 0;
      return shown ? [{ ...labelOf(candidate), ...condition, statuses: borne }] : [];
    });
}
