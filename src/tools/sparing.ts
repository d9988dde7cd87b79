import { KiB } from '../events/limits.js';
import { fit, jsonBytes } from './budget.js';

/** A row larger than this is shortened rather than given the room of the keys around it. */
const ROOM_FOR_A_ROW_BYTES = 2 * KiB;

function without(result: object, keys: string[]): object {
  const entries = Object.entries(result).filter(([, value]) => value !== undefined);
  const leftOut = entries.map(([key]) => key).filter((key) => keys.includes(key));
  if (leftOut.length === 0) return result;
  return { leftOut, ...Object.fromEntries(entries.filter(([key]) => !leftOut.includes(key))) };
}

/**
 * As `fit`, for a result whose own keys can fill a small page. The `dispensable` ones go, from the first on, until a
 * row has room, and `leftOut` names them.
 */
export function fitSparing<Row extends object>(
  rows: Row[],
  maxBytes: number,
  dispensable: string[],
  reply: (rows: Row[]) => object,
): object {
  const smallest = reply(rows.slice(0, 1));
  const roomBytes = maxBytes + Math.max(0, jsonBytes(rows[0]) - ROOM_FOR_A_ROW_BYTES);
  const spared: string[] = [];
  for (const key of dispensable) if (jsonBytes(without(smallest, spared)) > roomBytes) spared.push(key);
  return fit(rows, maxBytes, (shown) => without(reply(shown), spared));
}
