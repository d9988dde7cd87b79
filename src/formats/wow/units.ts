import type { EventInput } from '../../events/event.js';
import { type Action, type Parties, partiesOf } from '../../events/payloads.js';
import { neutralEvent } from '../neutral-event.js';
import { isNumericGuid, type WowLine } from './wow-line.js';
import type { WowState } from './wow-state.js';

const FLAG = { mine: 0x1, friendly: 0x10, hostile: 0x40, playerControlled: 0x100, npcControlled: 0x200, pet: 0x1000 };
const OWN_PET = FLAG.mine | FLAG.pet;
const HOSTILE_NPC = FLAG.hostile | FLAG.npcControlled;
export const MELEE: Action = { actionName: 'Melee' };

const SOURCE = 1;

export interface WowUnit {
  id?: string;
  name?: string;
  flags: number;
}

/** A line that starts with a source, a target and perhaps a spell. */
export interface UnitLine {
  line: WowLine;
  source: WowUnit;
  target: WowUnit;
  action: Action;
  /** The index of the first field after the source, target and spell. */
  next: number;
}

export function isPlayer(guid: string | undefined): boolean {
  return guid !== undefined && (guid.startsWith('Player-') || guid.startsWith('0x0'));
}

/** Undefined for a neutral unit. */
export function isHostile({ flags }: WowUnit): boolean | undefined {
  return flags & (FLAG.hostile | FLAG.friendly) ? (flags & FLAG.hostile) !== 0 : undefined;
}

/** A unit is a GUID, a name and flags, and raid flags in clients after 3.3.5. */
const unitLength = (line: WowLine) => (isNumericGuid(line.fields[SOURCE + 3]) ? 3 : 4);

export function unitAt(line: WowLine, index: number): WowUnit {
  const id = line.guid(index);
  return { id, name: id && line.text(index + 1), flags: Number(line.text(index + 2)) };
}

export function spellAt(line: WowLine, index: number): Action {
  return { actionId: String(line.integer(index)), actionName: line.text(index + 1) };
}

export function hasUnits(line: WowLine): boolean {
  return [SOURCE, SOURCE + unitLength(line)].every((index) => line.fields[index + 2]?.startsWith('0x'));
}

export function readUnits(line: WowLine): UnitLine {
  // SPELL_ABSORBED names the attacking spell only if there was one, so its decoder reads the spell itself.
  const hasSpell = /^(SPELL|RANGE|DAMAGE)_(?!ABSORBED)/.test(line.event);
  const length = unitLength(line);
  const spell = SOURCE + 2 * length;
  return {
    line,
    source: unitAt(line, SOURCE),
    target: unitAt(line, SOURCE + length),
    action: hasSpell ? spellAt(line, spell) : line.event.startsWith('SWING_') ? MELEE : {},
    next: hasSpell ? spell + 3 : spell,
  };
}

function ownerOf({ id, flags }: WowUnit, state: WowState): string | undefined {
  // Hostile NPCs get no owner: some bosses' adds are logged as summoned by the player whom they spawn on.
  if (!id || (flags & HOSTILE_NPC) === HOSTILE_NPC) return undefined;
  return state.owners.get(id) ?? ((flags & OWN_PET) === OWN_PET && !isPlayer(id) ? state.localId : undefined);
}

/** Records a pet's owner. A unit summoned by a pet belongs to the pet's player, and an NPC's summon has no owner. */
export function recordOwner(petId: string | undefined, ownerId: string | undefined, state: WowState): void {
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

/** Returns an `actor` event if the unit is new or its name, role, side or owner has changed. */
export function actorEvents(unit: WowUnit, timestamp: number, state: WowState): EventInput[] {
  const { id: actorId, name, flags } = unit;
  if (!actorId) return [];
  const ownerId = ownerOf(unit, state);
  const role = isPlayer(actorId) ? 'player' : ownerId || flags & FLAG.playerControlled ? 'pet' : 'npc';
  const hostile = isHostile(unit);
  const local = (role === 'player' && (flags & FLAG.mine) !== 0) || undefined;
  if (local) state.localId = actorId;

  const description = `${role} ${hostile ?? ''} ${ownerId ?? ''} ${name}`;
  if (state.announced.get(actorId) === description) return [];
  state.announced.set(actorId, description);
  return [neutralEvent('actor', timestamp, actorId, { actorId, name, role, ownerId, hostile, local })];
}
