import { decimalId, spellingsOf } from '../events/actor-ids.js';
import { text } from './fields.js';

/**
 * Makes a case-insensitive test for an id or name. An id given as a number is decimal: 25 matches the action `19` in
 * FFXIV, whose ids are hex, and `25` in other games.
 */
export function idMatcher(query: string): (id: unknown, game?: string) => boolean {
  const [padded, hex, digits, written] = spellingsOf(query).map((spelling) => spelling.toLowerCase());
  return (id, game) => {
    const given = text(id)?.toLowerCase();
    if (given === undefined) return false;
    if (given === padded || given === written) return true;
    if (game === 'ffxiv' && typeof id === 'string') return given === hex;
    return given === digits || (given === hex && /[a-f]/.test(given));
  };
}

/** An id in the form that the caller wrote it, for echoing in results and messages. */
export function asGiven(query: string): string | number {
  const [, , digits = query] = spellingsOf(query);
  return digits === query ? query : Number(digits);
}

/**
 * Digits given as text are the id as results write it, which is hex in FFXIV. If nothing has that id and something has
 * the decimal one, as when "7541" was meant as 7541, this gives the decimal one.
 */
export function resolveDigits(query: string, isPresent: (isWanted: ReturnType<typeof idMatcher>) => boolean): string {
  if (!/^[1-9]\d*$/.test(query) || isPresent(idMatcher(query))) return query;
  return isPresent(idMatcher(decimalId(query))) ? decimalId(query) : query;
}
