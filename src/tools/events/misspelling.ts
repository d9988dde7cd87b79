import { quote } from '../../common/errors.js';
import { kindOf } from '../../events/catalog.js';
import type { Filter } from '../../query/filter.js';

const plain = (type: string) => type.trim().toLowerCase();

/** For an empty result: a type such as `Chat` is a valid name, so nothing else would tell why it matches nothing. */
export function misspeltType({ types = [] }: Filter): string | undefined {
  const type = types.find((type) => type !== plain(type) && kindOf(plain(type)) !== 'data');
  return type && `Types match exactly: write ${quote(plain(type))}, not ${quote(type)}.`;
}
