import type { EventInput } from '../../events/event.js';
import { WOW_AUTO_ATTACKS } from '../../events/games/special-actions.js';
import { neutralEvent } from '../neutral-event.js';
import { readBlock } from './advanced-block.js';
import {
  decodeAbsorb,
  decodeDamage,
  decodeDrain,
  decodeEnvironmentalDamage,
  decodeHeal,
  decodeInstantKill,
  decodeMiss,
  decodeSwingLanded,
} from './effect-lines.js';
import { endOfRound } from './fight-lines.js';
import { unitLogEvent } from './other-lines.js';
import { actorEvents, hasUnits, partiesOfUnits, readUnits, recordOwner, spellAt, type UnitLine } from './units.js';
import type { WowLine } from './wow-line.js';
import type { WowState } from './wow-state.js';

type Decode = (units: UnitLine, state: WowState) => EventInput[];

const decodeOther: Decode = (units, state) => [unitLogEvent(units, state)];

const decodeCastStart: Decode = (units, state) => [
  neutralEvent('cast_start', units.line.timestamp, units.source.id, partiesOfUnits(units, state)),
];

const decodeCast: Decode = (units, state) => {
  const { sourcePosition } = readBlock(units, state);
  const autoAttack = WOW_AUTO_ATTACKS.has(units.action.actionId ?? '') || undefined;
  const data = Object.assign(partiesOfUnits(units, state), { x: sourcePosition?.x, y: sourcePosition?.y, autoAttack });
  return [neutralEvent('cast', units.line.timestamp, units.source.id, data)];
};

const decodeAura: Decode = (units, state) => {
  const { line, source, target, next } = units;
  const data = Object.assign(partiesOfUnits({ source, target, action: {} }, state), {
    statusId: units.action.actionId ?? '',
    statusName: units.action.actionName,
    debuff: line.text(next) === 'DEBUFF',
    stacks: line.event.endsWith('_DOSE') ? line.integer(next + 1) : undefined,
  });
  const type = line.event === 'SPELL_AURA_REMOVED' ? 'status_loss' : 'status_gain';
  return [neutralEvent(type, line.timestamp, target.id, data)];
};

const decodeSummon: Decode = (units, state) => {
  recordOwner(units.target.id, units.source.id, state);
  return decodeOther(units, state);
};

/** Decodes lines in which one spell acts on another, such as a dispel. */
const decodeOtherSpell: Decode = (units, state) => {
  const other = spellAt(units.line, units.next);
  return [unitLogEvent(units, state, { otherActionId: other.actionId, otherActionName: other.actionName })];
};

const decodeInterrupt: Decode = (units, state) => {
  const { line, target, next } = units;
  const action = spellAt(line, next);
  const interrupt = neutralEvent('interrupt', line.timestamp, target.id, {
    ...partiesOfUnits(units, state),
    otherActionId: action.actionId,
    otherActionName: action.actionName,
  });
  const cast = partiesOfUnits({ source: target, target: { flags: 0 }, action }, state);
  const stop = neutralEvent('cast_stop', line.timestamp, target.id, { ...cast, reason: 'interrupted' });
  return [...decodeOtherSpell(units, state), interrupt, stop];
};

const decodeDispel: Decode = (units, state) => {
  const { line, target, next } = units;
  const { actionId: statusId = '', actionName: statusName } = spellAt(line, next);
  const data = { ...partiesOfUnits(units, state), statusId, statusName, debuff: line.fields[next + 3] === 'DEBUFF' };
  return [...decodeOtherSpell(units, state), neutralEvent('dispel', line.timestamp, target.id, data)];
};

const decodeEnergize: Decode = (units, state) => {
  const { next } = readBlock(units, state);
  const [gained, second, third] = units.line.fields.slice(next).map(Number);
  const [excess, powerType] = units.line.hasNumericGuids ? [undefined, second] : [second, third];
  return [unitLogEvent(units, state, { gained, excess, powerType })];
};

const decodeDeath: Decode = (units, state) => {
  const { line, target, next } = units;
  const parties = partiesOfUnits(units, state);
  if (line.fields[next] === '1') return [neutralEvent('feigned_death', line.timestamp, target.id, parties)];
  return [neutralEvent('death', line.timestamp, target.id, parties), ...endOfRound(line, target, state)];
};

const decodeRemoval: Decode = (units, state) => {
  const { id: actorId, name } = units.target;
  return actorId
    ? [neutralEvent('actor_removed', units.line.timestamp, actorId, { actorId, name })]
    : decodeOther(units, state);
};

// Match whole names, not prefixes: the *_SUPPORT events repeat a share of another line's amount.
const EVENTS: [Decode, ...string[]][] = [
  [decodeDamage, 'SWING_DAMAGE', 'RANGE_DAMAGE', 'SPELL_DAMAGE', 'SPELL_PERIODIC_DAMAGE', 'DAMAGE_SHIELD'],
  [decodeEnvironmentalDamage, 'ENVIRONMENTAL_DAMAGE'],
  [decodeSwingLanded, 'SWING_DAMAGE_LANDED'],
  [decodeDamage, 'DAMAGE_SPLIT', 'SPELL_BUILDING_DAMAGE'],
  [decodeInstantKill, 'SPELL_INSTAKILL'],
  [decodeDrain, 'SPELL_DRAIN', 'SPELL_PERIODIC_DRAIN', 'SPELL_LEECH', 'SPELL_PERIODIC_LEECH'],
  [decodeHeal, 'SPELL_HEAL', 'SPELL_PERIODIC_HEAL', 'SPELL_BUILDING_HEAL'],
  [decodeMiss, 'SWING_MISSED', 'RANGE_MISSED', 'SPELL_MISSED', 'SPELL_PERIODIC_MISSED', 'DAMAGE_SHIELD_MISSED'],
  [decodeAbsorb, 'SPELL_ABSORBED'],
  [decodeCastStart, 'SPELL_CAST_START'],
  [decodeCast, 'SPELL_CAST_SUCCESS'],
  [decodeAura, 'SPELL_AURA_APPLIED', 'SPELL_AURA_REFRESH', 'SPELL_AURA_REMOVED'],
  [decodeAura, 'SPELL_AURA_APPLIED_DOSE', 'SPELL_AURA_REMOVED_DOSE'],
  [decodeSummon, 'SPELL_SUMMON'],
  [decodeInterrupt, 'SPELL_INTERRUPT'],
  [decodeDispel, 'SPELL_DISPEL', 'SPELL_STOLEN'],
  [decodeOtherSpell, 'SPELL_DISPEL_FAILED', 'SPELL_AURA_BROKEN_SPELL'],
  [decodeEnergize, 'SPELL_ENERGIZE', 'SPELL_PERIODIC_ENERGIZE'],
  [decodeDeath, 'UNIT_DIED'],
  [decodeRemoval, 'UNIT_DESTROYED', 'UNIT_DISSIPATES'],
];

const DECODERS = new Map(EVENTS.flatMap(([decode, ...names]) => names.map((name) => [name, decode] as const)));

/** Returns undefined for a line that has no source and target. */
export function decodeUnitLine(line: WowLine, state: WowState): EventInput[] | undefined {
  const decode = DECODERS.get(line.event);
  if (!decode && !hasUnits(line)) return undefined;
  const units = readUnits(line);
  // Decode before building the `actor` events, because the line may reveal a unit's owner.
  const events = (decode ?? decodeOther)(units, state);
  const announce = (unit: UnitLine['source']) => actorEvents(unit, line.timestamp, state);
  return announce(units.source).concat(announce(units.target), events);
}
