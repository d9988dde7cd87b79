import { messageOf } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import { isDerived } from '../../events/catalog.js';
import { type EventInput, hasType } from '../../events/event.js';
import { ENVELOPE_KEYS } from '../../events/validate.js';
import { type LineFormat, malformedInput } from '../format.js';

function parseEvent(line: string): EventInput {
  let value: unknown;
  try {
    value = parseJson(line);
  } catch (error) {
    throw malformedInput(`Not JSON: ${messageOf(error)}`);
  }
  if (!hasType(value)) throw malformedInput('An event is a JSON object with a string "type".');
  return value;
}

function keysOf(line: string): string[] | undefined {
  try {
    return Object.keys(parseEvent(line));
  } catch {
    return undefined;
  }
}

const areEnvelope = (keys: string[]) => keys.every((key) => ENVELOPE_KEYS.has(key));

/** Whether the lines are a log with a "type" among keys of its own, in which a few happen to have no others. */
export function isTypedLog(lines: string[]): boolean {
  const objects = lines.map(keysOf).filter((keys) => keys !== undefined);
  const events = objects.filter(areEnvelope);
  return 2 * events.length < objects.length && !events.some((keys) => keys.includes('data'));
}

export const ndjson: LineFormat = {
  name: 'ndjson',
  keepsLines: true,
  readsJson: true,
  recognises(line) {
    const keys = keysOf(line);
    return keys !== undefined && areEnvelope(keys);
  },
  createDecoder: () => ({
    decode(line) {
      const event = parseEvent(line);
      // An export includes the events that mark its fights. Skip them, because apply derives them again.
      return isDerived(event.type) ? [] : [event];
    },
  }),
};
