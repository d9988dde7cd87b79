import type { EventInput } from '../../events/event.js';
import { FFXIV_LIMIT_BREAKS } from '../../events/games/special-actions.js';
import { type Action, partiesOf } from '../../events/payloads.js';
import { neutralEvent } from '../neutral-event.js';
import { hexId, isPlayer } from './ffxiv.js';

/** What an action did to one target, as the server packs it: two 32-bit words. */
export interface RawEffect {
  flags: number;
  value: number;
}

/** The details of effect encoding that have changed between patches. */
export interface EffectRules {
  criticalBits: number;
  directHitBits: number;
  criticalHealBits: number;
  /** Old logs add a large amount's high byte to its low half as well. */
  repeatsHighByte: boolean;
  /** The effects from 0x0E up were numbered differently in 2019, so a cure or a retaliation cannot be told. */
  hasLaterEffects: boolean;
  /** Bits of `value` that mark the action's target as the source of the effect. */
  fromTargetBits?: number;
}

export const CURRENT_RULES: EffectRules = {
  criticalBits: 0x2000,
  directHitBits: 0x4000,
  criticalHealBits: 0x200000,
  repeatsHighByte: false,
  hasLaterEffects: true,
  fromTargetBits: 0x2000,
};

export interface Combatant {
  id?: string;
  name?: string;
  ownerId?: string;
  hp?: number;
  maxHp?: number;
  x?: number;
  y?: number;
}

/** One use of an action on one target. */
export interface ActionUse {
  timestamp: number;
  source: Combatant;
  target: Combatant;
  action: Action;
  sequence?: string;
}

const EFFECT = { damage: 0x03, heal: 0x04, blocked: 0x05, parried: 0x06, cured: 0x10, retaliation: 0x1d };
/** The effect has had both numbers. */
const INSTANT_DEATHS = [0x33, 0x36];
const LIMIT_BREAK_DAMAGE_TYPE = 8;
const MISS_REASONS = new Map([
  [0x01, 'miss'],
  [0x02, 'resist'],
  [0x07, 'immune'],
]);
const LARGE_AMOUNT = 0x4000;
const ON_SOURCE = 0x8000;

function amountOf(value: number, rules: EffectRules): number {
  const highByte = value & LARGE_AMOUNT ? value & 0xff : 0;
  return highByte * 0x10000 + (value >>> 16) - (rules.repeatsHighByte ? highByte : 0);
}

export const partiesOfUse = ({ source, target, action }: ActionUse) => partiesOf(source, target, action);

/** The damage type also tells a limit break that is newer than the list. */
function isLimitBreak({ source, action }: ActionUse, flags: number): true | undefined {
  const hasType = (flags & 0xff) !== EFFECT.heal && ((flags >>> 16) & 0xf) === LIMIT_BREAK_DAMAGE_TYPE;
  return (hasType || FFXIV_LIMIT_BREAKS.has(action.actionId ?? '')) && isPlayer(source.id) ? true : undefined;
}

function amountEvent(use: ActionUse, { flags, value }: RawEffect, rules: EffectRules): EventInput {
  const kind = flags & 0xff;
  const heals = kind === EFFECT.heal;
  // `Object.assign` is several times faster than a spread, and this runs for every hit.
  const data = Object.assign(partiesOfUse(use), {
    amount: amountOf(value, rules),
    critical: (flags & (heals ? rules.criticalHealBits : rules.criticalBits)) !== 0,
    directHit: heals ? undefined : (flags & rules.directHitBits) !== 0,
    periodic: false,
    blocked: kind === EFFECT.blocked || undefined,
    parried: kind === EFFECT.parried || undefined,
    hpBefore: use.target.hp,
    maxHp: use.target.maxHp,
    sequence: use.sequence,
    x: use.target.x,
    y: use.target.y,
    limitBreak: isLimitBreak(use, flags),
  });
  return neutralEvent(heals ? 'heal' : 'damage', use.timestamp, use.target.id, data);
}

function instantKillEvent(use: ActionUse, rules: EffectRules): EventInput {
  const hit = amountEvent(use, { flags: EFFECT.damage, value: 0 }, rules);
  return { ...hit, data: { ...hit.data, instantKill: true } };
}

function dispelEvent(use: ActionUse, { value }: RawEffect, statusNames?: ReadonlyMap<string, string>): EventInput {
  const statusId = hexId(value >>> 16);
  const target = value & ON_SOURCE ? use.source : use.target;
  const status = { statusId, statusName: statusNames?.get(statusId), debuff: true };
  return neutralEvent('dispel', use.timestamp, target.id, { ...partiesOfUse({ ...use, target }), ...status });
}

function redirect(use: ActionUse, { value }: RawEffect, retaliating: boolean, rules: EffectRules): ActionUse {
  const source = retaliating || value & (rules.fromTargetBits ?? 0) ? use.target : use.source;
  const target = retaliating || value & ON_SOURCE ? use.source : use.target;
  return source === use.source && target === use.target ? use : { ...use, source, target };
}

/** Returns the `damage`, `heal`, `miss` and `dispel` events. The log reports gained statuses separately. */
export function effectEvents(
  use: ActionUse,
  effects: RawEffect[],
  rules: EffectRules,
  statusNames?: ReadonlyMap<string, string>,
): EventInput[] {
  const events: EventInput[] = [];
  let retaliating = false;
  for (const effect of effects) {
    const kind = effect.flags & 0xff;
    const reason = MISS_REASONS.get(kind);
    if (reason) {
      events.push(neutralEvent('miss', use.timestamp, use.target.id, { ...partiesOfUse(use), reason }));
    } else if (kind >= EFFECT.damage && kind <= EFFECT.parried) {
      events.push(amountEvent(redirect(use, effect, retaliating && kind !== EFFECT.heal, rules), effect, rules));
    } else if (INSTANT_DEATHS.includes(kind)) {
      events.push(instantKillEvent(use, rules));
    } else if (kind === EFFECT.cured && rules.hasLaterEffects) {
      events.push(dispelEvent(use, effect, statusNames));
    } else if (kind === EFFECT.retaliation) {
      retaliating = rules.hasLaterEffects;
    }
  }
  return events;
}
