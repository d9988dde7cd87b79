import { messageOf } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import { isDerived } from '../../events/catalog.js';
import { type EventInput, hasType } from '../../events/event.js';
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
  recognises(line) {
    try {
      parseEvent(line);
      return true;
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
