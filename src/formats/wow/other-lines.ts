import type { Data, EventInput } from '../../events/event.js';
import { logEvent } from '../neutral-event.js';
import { partiesOfUnits, type UnitLine } from './units.js';
import type { WowLine } from './wow-line.js';
import type { WowState } from './wow-state.js';

function fieldsFrom(line: WowLine, index: number): Data {
  return index < line.fields.length ? { fields: line.fields.slice(index) } : {};
}

/** Turns a line with no game-neutral equivalent into a log event, by default with its fields as written. */
export function lineLogEvent(line: WowLine, subject?: string, data = fieldsFrom(line, 1)): EventInput {
  return logEvent(`wow_${line.event.toLowerCase()}`, line.timestamp, subject, data);
}

export function unitLogEvent(units: UnitLine, state: WowState, data = fieldsFrom(units.line, units.next)): EventInput {
  const { line, source, target } = units;
  return lineLogEvent(line, target.id ?? source.id, Object.assign(partiesOfUnits(units, state), data));
}
