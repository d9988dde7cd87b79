import type { Position } from '../../events/payloads.js';
import { recordOwner, type UnitLine } from './units.js';
import type { WowLine } from './wow-line.js';
import type { WowState } from './wow-state.js';

/** The block starts with a unit, its owner, its HP and its maximum HP. */
const HEAD_FIELDS = 4;
/** It ends with x, y, map, facing and level. Patches have added fields in between, and the version does not say so. */
const TAIL_FIELDS = 5;
const SHORTEST_BLOCK = 16;
/** How many fields a later patch may add after the level. */
const MAX_ADDED_FIELDS = 4;
const GUID = /^(?:[A-Za-z]+-|0{16}$)/;

export interface Health {
  hp: number;
  maxHp: number;
  /** Classic reports the HP of players and their pets only as a percentage. */
  hpInPercent?: true;
}

export interface Block {
  /** The index of the first field after the block. */
  next: number;
  /** The target's. */
  health?: Health;
  targetPosition?: Position;
  sourcePosition?: Position;
}

/** Tells whether the fields that follow an event's block start at this index. */
export type SuffixTest = (line: WowLine, index: number) => boolean;

/** The coordinates are the block's first decimal fractions. A log that was edited may have only the facing as one. */
function findCoordinates({ fields }: WowLine, start: number): number {
  for (let index = start + HEAD_FIELDS; index < fields.length; index++) {
    if (!fields[index]?.includes('.')) continue;
    return fields[index + 1]?.includes('.') ? index : index - 3;
  }
  return start + SHORTEST_BLOCK - TAIL_FIELDS;
}

function findSuffix(line: WowLine, blockEnd: number, isSuffix: SuffixTest): number {
  for (let index = blockEnd; index <= blockEnd + MAX_ADDED_FIELDS; index++) if (isSuffix(line, index)) return index;
  // The event's decoder then names the field that is wrong.
  return blockEnd;
}

/**
 * Reads the advanced-logging block, which describes the source or the target, and records that unit's owner. Its length
 * is worked out from the line. Client 3.3.5 writes no block.
 */
export function readBlock(units: UnitLine, state: WowState, isSuffix: SuffixTest = () => true): Block {
  const { line, next: start, source, target } = units;
  if (line.hasNumericGuids) return { next: start };
  if (!GUID.test(line.fields[start] ?? '')) line.fail(start, 'a GUID');
  const at = findCoordinates(line, start);
  line.integer(at + TAIL_FIELDS - 1);
  const next = findSuffix(line, at + TAIL_FIELDS, isSuffix);
  const unitId = line.guid(start);
  // With advanced logging off, the block is all zeros.
  if (!unitId) return { next };
  recordOwner(unitId, line.guid(start + 1), state);

  const position = { x: line.decimal(at), y: line.decimal(at + 1) };
  const sourcePosition = unitId === source.id ? position : undefined;
  if (unitId !== target.id) return { next, sourcePosition };
  const maxHp = line.integer(start + 3);
  const health =
    maxHp > 0 ? { hp: line.integer(start + 2), maxHp, hpInPercent: maxHp === 100 || undefined } : undefined;
  return { next, health, targetPosition: position, sourcePosition };
}
