import { messageOf } from '../../common/errors.js';
import { isDerived } from '../../events/catalog.js';
import { type EventInput, isData } from '../../events/event.js';
import { type LineFormat, malformedInput } from '../format.js';

const START_OF_1971_MS = Date.UTC(1971, 0);
const EARLY_TIMES_NOTE =
  'Some events are dated 1970, because a "timestamp" of digits is Unix milliseconds, not seconds.';

/** Only the type is checked here; the pipeline validates the rest, as it does for every producer. */
function hasType(value: unknown): value is EventInput {
  return isData(value) && typeof value.type === 'string';
}

function parseEvent(line: string): EventInput {
  let value: unknown;
  try {
    value = JSON.parse(line);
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
  createDecoder() {
    let hasEarlyTimes = false;
    return {
      decode(line) {
        const event = parseEvent(line);
        hasEarlyTimes ||= Number(event.timestamp ?? Number.NaN) < START_OF_1971_MS;
        // An export includes the events that mark its fights. Skip them, because apply derives them again.
        return isDerived(event.type) ? [] : [event];
      },
      notes: () => (hasEarlyTimes ? [EARLY_TIMES_NOTE] : []),
    };
  },
};
