import { getOrCreate } from '../../common/collections.js';
import type { Data, RecordedEvent } from '../../events/event.js';
import { actionOf, actorOf, dataOf, hpAfterHit, numeric, sourceOf, targetOf, text } from '../fields.js';
import type { Fight } from './fight.js';

/** An HP that the game reported is trusted over one worked out from a hit for this long. */
const FRESH_MS = 5000;
/** A cast whose end was not recorded is over this long after it was due. */
const CAST_SLACK_MS = 1000;
/** For a cast whose length the game does not give. */
const LONGEST_CAST_MS = 15_000;

/** An actor's HP, cast and presence at one instant. */
export interface ActorCondition {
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

/** For each event type, the function that gives the actor whose condition it changes. */
const SUBJECTS = new Map([
  ['actor', actorOf],
  ['actor_removed', actorOf],
  ['hp', actorOf],
  ['targetable', actorOf],
  ['damage', targetOf],
  ['heal', targetOf],
  ['death', targetOf],
  ['cast_start', sourceOf],
  ['cast_stop', sourceOf],
  ['cast', sourceOf],
]);

export const CONDITION_TYPES = [...SUBJECTS.keys()];
export const CONDITION_FIELDS =
  'actionId actionName durationMs amount instantKill hp hpBefore hpAfter maxHp hpInPercent shieldPercent targetable';

function readHp(condition: ActorCondition, hp: number | undefined, data: Data, atMs: number, estimated?: true): void {
  condition.maxHp = numeric(data.maxHp) ?? condition.maxHp;
  const hasBetterValue =
    condition.dead || (!condition.hpEstimated && atMs - (condition.hpAtMs ?? -Infinity) < FRESH_MS);
  if (hp === undefined || (estimated && hasBetterValue)) return;
  condition.hp = hp;
  condition.hpAtMs = atMs;
  condition.hpEstimated = estimated;
  condition.hpInPercent = data.hpInPercent === true || undefined;
  if (hp > 0) condition.dead = undefined;
}

function change(condition: ActorCondition, event: RecordedEvent, atMs: number): void {
  const data = dataOf(event);
  switch (event.type) {
    case 'actor':
    case 'hp':
      readHp(condition, numeric(data.hp), data, atMs);
      condition.shieldPercent = (numeric(data.shieldPercent) ?? condition.shieldPercent) || undefined;
      if (event.type === 'actor') condition.removed = undefined;
      break;
    case 'damage':
    case 'heal':
      if (numeric(data.hpAfter) !== undefined) readHp(condition, numeric(data.hpAfter), data, atMs);
      else readHp(condition, event.type === 'damage' ? hpAfterHit(data) : numeric(data.hpBefore), data, atMs, true);
      break;
    case 'death':
      readHp(condition, 0, data, atMs);
      condition.dead = true;
      condition.casting = undefined;
      break;
    case 'actor_removed':
      condition.removed = true;
      break;
    case 'targetable':
      condition.untargetable = data.targetable === false || undefined;
      break;
    default:
      changeCasting(condition, event, atMs);
  }
}

function changeCasting(condition: ActorCondition, event: RecordedEvent, sinceMs: number): void {
  const data = dataOf(event);
  const actionId = actionOf(data);
  // In a log without HP, acting again is the only sign of a raise.
  if (event.type !== 'cast_stop' && condition.dead)
    Object.assign(condition, { dead: undefined, hp: undefined, hpAtMs: undefined });
  if (event.type === 'cast_start') {
    const [actionName, targetName] = [text(data.actionName), text(data.targetName)];
    condition.casting = { actionId, actionName, targetName, sinceMs, durationMs: numeric(data.durationMs) };
  } else if (actionId === undefined || actionId === condition.casting?.actionId) condition.casting = undefined;
}

export const castEndMs = ({ sinceMs, durationMs = LONGEST_CAST_MS }: NonNullable<ActorCondition['casting']>) =>
  sinceMs + durationMs + CAST_SLACK_MS;

/** An actor's condition after each event that concerns it. Each actor has one object, which later events change. */
export function* conditionChanges(fight: Fight, untilMs: number) {
  const conditions = new Map<string, ActorCondition>();
  for (const event of fight.events) {
    const atMs = fight.elapsedMs(event);
    const id = atMs <= untilMs ? SUBJECTS.get(event.type)?.(dataOf(event)) : undefined;
    if (id === undefined) continue;
    const condition = getOrCreate(conditions, id, (): ActorCondition => ({}));
    change(condition, event, atMs);
    yield { id, atMs, condition };
  }
}

/** By actor id. */
export function conditionsAt(fight: Fight, instantMs: number): Map<string, ActorCondition> {
  const conditions = new Map<string, ActorCondition>();
  for (const { id, condition } of conditionChanges(fight, instantMs)) conditions.set(id, condition);
  for (const condition of conditions.values()) {
    if (condition.casting && instantMs > castEndMs(condition.casting)) condition.casting = undefined;
  }
  return conditions;
}
