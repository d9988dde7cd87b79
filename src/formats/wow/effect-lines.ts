import type { EventInput } from '../../events/event.js';
import { neutralEvent } from '../neutral-event.js';
import { type Health, readBlock } from './advanced-block.js';
import { unitLogEvent } from './other-lines.js';
import { actorEvents, partiesOfUnits, spellAt, type UnitLine, unitAt } from './units.js';
import type { WowLine } from './wow-line.js';
import type { WowState } from './wow-state.js';

const DAMAGE_FIELDS = 10;
const HEAL_FIELDS = 5;
/** The minimum field count of a SPELL_ABSORBED line that names an attacking spell. */
const ABSORBED_SPELL_LENGTH = 21;

function tickAndHp(line: WowLine, health: Health | undefined) {
  const periodic = line.event.startsWith('SPELL_PERIODIC_');
  return { periodic, hpAfter: health?.hp, maxHp: health?.maxHp, hpInPercent: health?.hpInPercent };
}

function damageAt(line: WowLine, index: number) {
  return {
    amount: line.integer(index),
    critical: line.flag(index + 7),
    overkill: line.positive(index + 2),
    blocked: line.positive(index + 5) ? true : undefined,
    absorbed: line.positive(index + 6),
  } as const;
}

export function decodeDamage(units: UnitLine, state: WowState): EventInput[] {
  const { line, target } = units;
  const { next, health } = readBlock(units, DAMAGE_FIELDS, state);
  const data = Object.assign(partiesOfUnits(units, state), damageAt(line, next), tickAndHp(line, health));
  return [neutralEvent('damage', line.timestamp, target.id, data)];
}

export function decodeEnvironmentalDamage(units: UnitLine, state: WowState): EventInput[] {
  const { line, target } = units;
  const { next, health } = readBlock(units, 1 + DAMAGE_FIELDS, state);
  const parties = partiesOfUnits({ ...units, action: { actionName: line.text(next) } }, state);
  const data = { ...parties, ...damageAt(line, next + 1), ...tickAndHp(line, health), environmental: true } as const;
  return [neutralEvent('damage', line.timestamp, target.id, data)];
}

function hpEvents({ line, target }: UnitLine, health: Health | undefined): EventInput[] {
  if (!health || !target.id) return [];
  return [neutralEvent('hp', line.timestamp, target.id, { actorId: target.id, name: target.name, ...health })];
}

/** This line repeats a SWING_DAMAGE hit. It is used only for the target's HP, which SWING_DAMAGE lacks. */
export function decodeSwingLanded(units: UnitLine, state: WowState): EventInput[] {
  const { next, health } = readBlock(units, DAMAGE_FIELDS, state);
  const hit = damageAt(units.line, next);
  return health ? hpEvents(units, health) : [unitLogEvent(units, state, hit)];
}

/** Damage redirected to an ally. No attacker dealt it, so it does not become a `damage` event. */
export function decodeDamageSplit(units: UnitLine, state: WowState): EventInput[] {
  const { next, health } = readBlock(units, DAMAGE_FIELDS, state);
  return [unitLogEvent(units, state, damageAt(units.line, next)), ...hpEvents(units, health)];
}

export function decodeHeal(units: UnitLine, state: WowState): EventInput[] {
  const { line, target } = units;
  const { next, health } = readBlock(units, HEAL_FIELDS, state);
  const heal = {
    amount: line.integer(next),
    critical: line.flag(next + 4),
    overheal: line.integer(next + 2),
    absorbed: line.positive(next + 3),
  };
  const data = Object.assign(partiesOfUnits(units, state), heal, tickAndHp(line, health));
  return [neutralEvent('heal', line.timestamp, target.id, data)];
}

/** A fully absorbed hit is logged as a miss. Only the `absorb` event counts its amount. */
export function decodeMiss(units: UnitLine, state: WowState): EventInput[] {
  const { line, target, next } = units;
  const reason = line.text(next)?.toLowerCase() ?? line.fail(next, 'the kind of miss');
  return [neutralEvent('miss', line.timestamp, target.id, Object.assign(partiesOfUnits(units, state), { reason }))];
}

export function decodeAbsorb({ line, source: attacker, target, next }: UnitLine, state: WowState): EventInput[] {
  const index = line.fields.length >= ABSORBED_SPELL_LENGTH ? next + 3 : next;
  const source = unitAt(line, index);
  const data = {
    ...partiesOfUnits({ source, target, action: spellAt(line, index + 4) }, state),
    amount: line.integer(index + 7),
    attackerId: attacker.id,
    attackerName: attacker.name,
  };
  // Require the next field, to be sure that the amount was not truncated.
  line.integer(index + 8);
  return [...actorEvents(source, line.timestamp, state), neutralEvent('absorb', line.timestamp, target.id, data)];
}
