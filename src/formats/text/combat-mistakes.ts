import { quote } from '../../common/errors.js';
import type { EventInput } from '../../events/event.js';
import { KNOWN_NUMBERS } from './field-types.js';

const TARGET = ['targetName', 'targetId'];
const ROLES = ['player', 'npc'];

/** By type, what the analyses cannot do without. Any one field of a list will do. */
const NEEDED = new Map([
  ['damage', [['amount'], TARGET]],
  ['heal', [['amount'], TARGET]],
  ['death', [TARGET]],
  ['actor', [['name', 'actorId']]],
  ['combat_start', []],
  ['combat_end', []],
]);

const CHOICES = Object.entries({
  outcome: ['kill', 'wipe', 'unknown'],
  role: [...ROLES, 'pet'],
  sourceRole: ROLES,
  targetRole: ROLES,
});

/** Finds the fields of rules' events that the analyses of fights would pass over. */
export class CombatMistakes {
  /** By rule and field. */
  readonly #found = new Map<string, { text: string; count: number }>();

  get notes(): string[] {
    return [...this.#found.values()].map(({ text, count }) => `${text} Events like this: ${count}.`);
  }

  check(rule: string, { type, data }: EventInput): void {
    const needed = NEEDED.get(type);
    if (!needed || !data) return;
    for (const fields of needed) {
      if (fields.every((field) => data[field] === undefined))
        this.#add(rule, `no ${fields[0]}`, `, which a ${type} event needs. Name a group so, or set it`);
    }
    for (const field of KNOWN_NUMBERS) {
      if (data[field] !== undefined && typeof data[field] !== 'number')
        this.#add(rule, `the ${field}`, ` ${quote(data[field])}, which is not a number and so is not counted`);
    }
    for (const [field, choices] of CHOICES) {
      const isRead = field === 'outcome' ? type === 'combat_end' : field !== 'role' || type === 'actor';
      if (isRead && data[field] !== undefined && !choices.includes(String(data[field])))
        this.#add(rule, `the ${field}`, ` ${quote(data[field])}, which is ignored. Use one of: ${choices.join(', ')}`);
    }
  }

  #add(rule: string, what: string, why: string): void {
    const start = `The rule ${quote(rule)} gives ${what}`;
    const { text, count } = this.#found.get(start) ?? { text: `${start}${why}.`, count: 0 };
    this.#found.set(start, { text, count: count + 1 });
  }
}
