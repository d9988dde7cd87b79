import { fitsWildcards, normalForms } from '../common/text.js';

export const hasWildcard = (type: string) => type.includes('*');

/** Tests a type against the `types` of a filter, in which `*` stands for any text. */
export function typeMatcher(types: readonly string[]): (type: string) => boolean {
  const spellings = types.flatMap(normalForms);
  const exact = new Set(spellings);
  const wildcards = spellings.filter(hasWildcard).map((type) => type.split('*'));
  if (wildcards.length === 0) return (type) => exact.has(type);
  return (type) => exact.has(type) || wildcards.some((pieces) => fitsWildcards(pieces, type));
}
