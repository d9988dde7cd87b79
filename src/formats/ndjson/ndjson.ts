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

export const ndjson: LineFormat = {
  name: 'ndjson',
  keepsLines: true,
  readsJson: true,
  recognises(line) {
    try {
      // Many logs have a "type" among keys of their own.
      return Object.keys(parseEvent(line)).every((key) => ENVELOPE_KEYS.has(key));
    } catch {
      return false;
    }
  },
  createDecoder: () => ({
    decode(line) {
      const event = parseEvent(line);
      // An export includes the events that mark its fights. Skip them, because apply derives them again.
      return isDerived(event.type) ? [] : [event];
    },
  }),
};
