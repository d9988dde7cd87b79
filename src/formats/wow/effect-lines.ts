import type { EventInput } from '../../events/event.js';
import type { Payloads } from '../../events/payloads.js';
import { neutralEvent } from '../neutral-event.js';
import { type Block, readBlock, type SuffixTest } from './advanced-block.js';
import { unitLogEvent } from './other-lines.js';
import { actorEvents, MELEE, partiesOfUnits, spellAt, type UnitLine, unitAt } from './units.js';
import type { WowLine } from './wow-line.js';
import type { WowState } from './wow-state.js';

/** The minimum field count of a SPELL_ABSORBED line that names an attacking spell. */
const ABSORBED_SPELL_LENGTH = 21;
const HEALTH_POWER_TYPE = '-2';

// Seven amounts, then whether the hit was critical, glancing and crushing.
const isDamage: SuffixTest = (line, at) => line.isFlag(at + 7) && line.isFlag(at + 8) && line.isFlag(at + 9);
const isEnvironmentalDamage: SuffixTest = (line, at) => isDamage(line, at + 1);
const isHeal: SuffixTest = (line, at) => line.isFlag(at + 4);

/** The index of what follows a hit's or heal's amount. Clients after 3.3.5 put a second, unreduced amount first. */
const afterAmount = (line: WowLine, index: number) => index + (line.hasNumericGuids ? 1 : 2);

function tickAndTarget(line: WowLine, { health, targetPosition }: Block) {
  return {
    periodic: line.event.startsWith('SPELL_PERIODIC_'),
    hpAfter: health?.hp,
    maxHp: health?.maxHp,
    hpInPercent: health?.hpInPercent,
    x: targetPosition?.x,
    y: targetPosition?.y,
  };
}

function damageAt(line: WowLine, index: number) {
  const rest = afterAmount(line, index);
  // The last flag shows that the line is whole.
  line.flag(rest + 7);
  return {
    amount: line.integer(index),
    critical: line.flag(rest + 5),
    overkill: line.positive(rest),
    blocked: line.positive(rest + 3) ? true : undefined,
    absorbed: line.positive(rest + 4),
  } as const;
}

export function decodeDamage(units: UnitLine, state: WowState): EventInput[] {
  const { line, target } = units;
  const block = readBlock(units, state, isDamage);
  const data: Payloads['damage'] = Object.assign(
    partiesOfUnits(units, state),
    damageAt(line, block.next),
    tickAndTarget(line, block),
  );
  if (block.sourcePosition && !block.targetPosition) {
    data.sourceX = block.sourcePosition.x;
    data.sourceY = block.sourcePosition.y;
  }
  if (line.event === 'DAMAGE_SPLIT') data.redirected = true;
  return [neutralEvent('damage', line.timestamp, target.id, data)];
}

export function decodeEnvironmentalDamage(units: UnitLine, state: WowState): EventInput[] {
  const { line, target } = units;
  const block = readBlock(units, state, isEnvironmentalDamage);
  const parties = partiesOfUnits({ ...units, action: { actionName: line.text(block.next) } }, state);
  const data = { ...parties, ...damageAt(line, block.next + 1), ...tickAndTarget(line, block) };
  return [neutralEvent('damage', line.timestamp, target.id, { ...data, environmental: true })];
}

export function decodeInstantKill(units: UnitLine, state: WowState): EventInput[] {
  const data = { ...partiesOfUnits(units, state), amount: 0, critical: false, periodic: false };
  return [neutralEvent('damage', units.line.timestamp, units.target.id, { ...data, instantKill: true })];
}

/** A drain or leech usually takes mana. It is damage only if it takes health. */
export function decodeDrain(units: UnitLine, state: WowState): EventInput[] {
  const { line, target } = units;
  const block = readBlock(units, state);
  if (line.fields[block.next + 1] !== HEALTH_POWER_TYPE) return [unitLogEvent(units, state)];
  const data = { ...partiesOfUnits(units, state), amount: line.integer(block.next), critical: false };
  return [neutralEvent('damage', line.timestamp, target.id, { ...data, ...tickAndTarget(line, block) })];
}

/** This line repeats a SWING_DAMAGE hit. It is used only for the target's HP and position, which SWING_DAMAGE lacks. */
export function decodeSwingLanded(units: UnitLine, state: WowState): EventInput[] {
  const { line, target } = units;
  const { next, health, targetPosition } = readBlock(units, state, isDamage);
  const hit = damageAt(line, next);
  if (!health || !target.id) return [unitLogEvent(units, state, hit)];
  const data = Object.assign({ actorId: target.id, name: target.name }, health, targetPosition);
  return [neutralEvent('hp', line.timestamp, target.id, data)];
}

export function decodeHeal(units: UnitLine, state: WowState): EventInput[] {
  const { line, target } = units;
  const block = readBlock(units, state, isHeal);
  const rest = afterAmount(line, block.next);
  const heal = {
    amount: line.integer(block.next),
    critical: line.flag(rest + 2),
    overheal: line.integer(rest),
    absorbed: line.positive(rest + 1),
  };
  const data = Object.assign(partiesOfUnits(units, state), heal, tickAndTarget(line, block));
  return [neutralEvent('heal', line.timestamp, target.id, data)];
}

/** A fully absorbed hit is logged as a miss. Clients after 3.3.5 say which hand struck before they give the amount. */
export function decodeMiss(units: UnitLine, state: WowState): EventInput[] {
  const { line, target, next } = units;
  const reason = line.text(next)?.toLowerCase() ?? line.fail(next, 'the kind of miss');
  const amountAt = next + (line.hasNumericGuids ? 1 : 2);
  const absorbed = reason === 'absorb' && amountAt < line.fields.length ? line.positive(amountAt) : undefined;
  const data = Object.assign(partiesOfUnits(units, state), { reason, absorbed });
  return [neutralEvent('miss', line.timestamp, target.id, data)];
}

export function decodeAbsorb({ line, source: attacker, target, next }: UnitLine, state: WowState): EventInput[] {
  const index = line.fields.length >= ABSORBED_SPELL_LENGTH ? next + 3 : next;
  const source = unitAt(line, index);
  const attack = index === next ? MELEE : spellAt(line, next);
  const data = {
    ...partiesOfUnits({ source, target, action: spellAt(line, index + 4) }, state),
    amount: line.integer(index + 7),
    attackerId: attacker.id,
    attackerName: attacker.name,
    attackActionId: attack.actionId,
    attackActionName: attack.actionName,
  };
  // Require the next field, to be sure that the amount was not truncated.
  line.integer(index + 8);
  return [...actorEvents(source, line.timestamp, state), neutralEvent('absorb', line.timestamp, target.id, data)];
}
