import { spellingsOf } from '../events/actor-ids.js';
import { text } from './fields.js';

/**
 * Tells whether an id or name is the one asked for, in any case. One asked for as a number is decimal, and must not
 * match two ids: 25 is the action `19` in FFXIV, whose ids are hex, and `25` everywhere else.
 */
export function idTest(query: string): (id: unknown, game?: string) => boolean {
  const [padded, hex, digits] = spellingsOf(query).map((spelling) => spelling.toLowerCase());
  return (id, game) => {
    const given = text(id)?.toLowerCase();
    if (given === undefined) return false;
    if (given === padded) return true;
    if (game === 'ffxiv' && typeof id === 'string') return given === hex;
    return given === digits || (given === hex && /[a-f]/.test(given));
  };
}

/** An id as its caller gave it, for a result that repeats it. */
export function asGiven(query: string): string | number {
  const [, , digits] = spellingsOf(query);
  return digits === undefined ? query : Number(digits);
}
