import { recordOwner, type UnitLine } from './units.js';
import type { WowState } from './wow-state.js';

/** Field counts for retail from version 22, older retail, and Classic. The version alone does not fix the layout. */
const BLOCK_LENGTHS = [19, 17, 16];

export interface Health {
  hp: number;
  maxHp: number;
  /** Classic reports the HP of players and their pets only as a percentage. */
  hpInPercent?: true;
}

/**
 * Reads the advanced-logging block, which describes the source or the target, and records that unit's owner.
 * `fieldsAfter` is the minimum number of fields after it. `health` is set only if the block describes the target.
 */
export function readBlock(units: UnitLine, fieldsAfter: number, state: WowState): { next: number; health?: Health } {
  const { line, next: start } = units;
  const room = line.fields.length - start - fieldsAfter;
  const length = BLOCK_LENGTHS.find((known) => known <= room) ?? line.fail(line.fields.length, 'present');
  const next = start + length;
  // Reject a line truncated to an older layout's length: it has a coordinate where the map id or level should be.
  for (const index of [next - 3, next - 1]) line.integer(index);
  const unitId = line.guid(start);
  recordOwner(unitId, line.guid(start + 1), state);

  const maxHp = line.integer(start + 3);
  if (!unitId || unitId !== units.target.id || maxHp <= 0) return { next };
  const hpInPercent = (length === BLOCK_LENGTHS.at(-1) && maxHp === 100) || undefined;
  return { next, health: { hp: line.integer(start + 2), maxHp, hpInPercent } };
}
