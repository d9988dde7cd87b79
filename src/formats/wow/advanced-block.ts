import { adopt, type UnitLine } from './units.js';
import type { WowState } from './wow-state.js';

/** Retail from version 22, retail before it, and Classic. One version number covers several layouts. */
const BLOCK_LENGTHS = [19, 17, 16];

export interface Health {
  hp: number;
  maxHp: number;
  /** Classic tells only a percentage for players and their pets. */
  hpInPercent?: true;
}

/**
 * Reads the block that describes one of the units, and learns that unit's owner. `fieldsAfter` is the least number of
 * fields that follow it. `health` is the target's after the event, if the block describes the target.
 */
export function readBlock(units: UnitLine, fieldsAfter: number, state: WowState): { next: number; health?: Health } {
  const { line, next: start } = units;
  const room = line.fields.length - start - fieldsAfter;
  const length = BLOCK_LENGTHS.find((known) => known <= room) ?? line.refuse(line.fields.length, 'present');
  const next = start + length;
  // A line cut to the length of an older layout has a coordinate in place of the map's id or the level.
  for (const index of [next - 3, next - 1]) line.integer(index);
  const unitId = line.guid(start);
  adopt(unitId, line.guid(start + 1), state);

  const maxHp = line.integer(start + 3);
  if (!unitId || unitId !== units.target.id || maxHp <= 0) return { next };
  const hpInPercent = (length === BLOCK_LENGTHS.at(-1) && maxHp === 100) || undefined;
  return { next, health: { hp: line.integer(start + 2), maxHp, hpInPercent } };
}
