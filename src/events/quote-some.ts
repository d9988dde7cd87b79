import { quote } from './errors.js';

const NAMES_QUOTED = 12;

/** The first few of the names that a caller could have given, for a message. */
export function quoteSome(names: string[]): string {
  const more = names.length - NAMES_QUOTED;
  return names.slice(0, NAMES_QUOTED).map(quote).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
