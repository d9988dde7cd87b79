import { isLargeInteger } from '../../common/json.js';
import type { Pattern } from '../../common/pattern.js';
import type { Data } from '../../events/event.js';
import type { FormatFile } from './format-file.js';

type FieldType = FormatFile['fields'][string];

/** The fields of the game-neutral events that the analyses read as numbers or booleans. */
export const KNOWN_NUMBERS = 'amount absorbed overkill overheal hp hpBefore hpAfter maxHp durationMs stacks'.split(' ');
const KNOWN_BOOLEANS = 'critical directHit periodic hostile debuff environmental';

const KNOWN_TYPES = [
  ...KNOWN_NUMBERS.map((name) => [name, 'number'] as const),
  ...KNOWN_BOOLEANS.split(' ').map((name) => [name, 'boolean'] as const),
];

/** Text that is no number, or that a double would round, stays text. */
export function asNumber(text: string): number | string {
  const digits = /^[+-]?\d{1,3}(?:,\d{3})+(?:\.\d+)?$/.test(text) ? text.replaceAll(',', '') : text;
  return digits.trim() !== '' && Number.isFinite(Number(digits)) && !isLargeInteger(digits) ? Number(digits) : text;
}

/** Gives the text of a format's named groups its declared type. */
export class FieldTypes {
  readonly #types: Map<string, FieldType>;

  constructor(declared: FormatFile['fields']) {
    this.#types = new Map([...KNOWN_TYPES, ...Object.entries(declared)]);
  }

  convert(name: string, value: unknown): unknown {
    if (typeof value !== 'string') return value;
    const type = this.#types.get(name);
    if (type === 'number') return asNumber(value);
    return type === 'boolean' ? !/^(?:|0|no|false|off)$/i.test(value.trim()) : value;
  }

  /** Copies the groups that matched something into `data`. */
  copyGroups(names: Pattern['groupNames'], { groups = {} }: RegExpExecArray, data: Data): void {
    for (const name of names) {
      const text = groups[name];
      if (text) data[name] = this.convert(name, text);
    }
  }
}
