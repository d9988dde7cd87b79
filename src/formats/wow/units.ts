import type { EventInput } from '../../events/event.js';
import type { Action, Parties } from '../../events/payloads.js';
import { partiesOf } from '../../events/payloads.js';
import { neutralEvent } from '../neutral-event.js';
import type { WowLine } from './wow-line.js';
import type { WowState } from './wow-state.js';

const FLAG = { mine: 0x1, friendly: 0x10, hostile: 0x40, playerControlled: 0x100, npcControlled: 0x200 };
const HOSTILE_NPC = FLAG.hostile | FLAG.npcControlled;
const MELEE: Action = { actionName: 'Melee' };

const SOURCE = 1;
const TARGET = 5;

export interface Unit {
  id?: string;
  name?: string;
  flags: number;
}

/** A line that starts with a source, a target and perhaps a spell. */
export interface UnitLine {
  line: WowLine;
  source: Unit;
  target: Unit;
  action: Action;
  /** The index of the first field after those. */
  next: number;
}

function isPlayer(guid: string | undefined): boolean {
  return guid?.startsWith('Player-') ?? false;
}

export function unitAt(line: WowLine, index: number): Unit {
  const id = line.guid(index);
  return { id, name: id && line.text(index + 1), flags: Number(line.text(index + 2)) };
}

export function spellAt(line: WowLine, index: number): Action {
  return { actionId: String(line.integer(index)), actionName: line.text(index + 1) };
}

export function hasUnits(line: WowLine): boolean {
  return [SOURCE, TARGET].every((index) => line.fields[index + 2]?.startsWith('0x'));
}

export function readUnits(line: WowLine): UnitLine {
  // An absorb names the attacking spell only if there was one.
  const hasSpell = /^(SPELL|RANGE|DAMAGE)_(?!ABSORBED)/.test(line.event);
  return {
    line,
    source: unitAt(line, SOURCE),
    target: unitAt(line, TARGET),
    action: hasSpell ? spellAt(line, 9) : line.event.startsWith('SWING_') ? MELEE : {},
    next: hasSpell ? 12 : 9,
  };
}

function ownerOf({ id, flags }: Unit, state: WowState): string | undefined {
  // Some bosses' adds are logged as summoned by the player whom they spawn on.
  return id && (flags & HOSTILE_NPC) !== HOSTILE_NPC ? state.owners.get(id) : undefined;
}

/** A pet's own summons belong to its player. What an NPC summons belongs to nobody. */
export function adopt(petId: string | undefined, ownerId: string | undefined, state: WowState): void {
  if (!petId || !ownerId || isPlayer(petId)) return;
  const playerId = isPlayer(ownerId) ? ownerId : state.owners.get(ownerId);
  if (playerId) state.owners.set(petId, playerId);
}

export function partiesOfUnits(
  { source, target, action }: Omit<UnitLine, 'line' | 'next'>,
  state: WowState,
): Parties & Action {
  return partiesOf({ id: source.id, name: source.name, ownerId: ownerOf(source, state) }, target, action);
}

/** An `actor` event if the unit is new or has changed. */
export function announce(unit: Unit, timestamp: number, state: WowState): EventInput[] {
  const { id: actorId, name, flags } = unit;
  if (!actorId) return [];
  const ownerId = ownerOf(unit, state);
  const role = isPlayer(actorId) ? 'player' : ownerId || flags & FLAG.playerControlled ? 'pet' : 'npc';
  const hostile = flags & (FLAG.hostile | FLAG.friendly) ? (flags & FLAG.hostile) !== 0 : undefined;
  const local = (role === 'player' && (flags & FLAG.mine) !== 0) || undefined;
  if (local) state.localId = actorId;

  const description = `${role} ${hostile ?? ''} ${ownerId ?? ''} ${name}`;
  if (state.announced.get(actorId) === description) return [];
  state.announced.set(actorId, description);
  return [neutralEvent('actor', timestamp, actorId, { actorId, name, role, ownerId, hostile, local })];
}
