import { concatenate, fullestFirst, groupBy } from '../../common/collections.js';
import type { Removable } from '../tables/archive-table.js';

/** More than `MANY_SOURCES` sources with no more than `FEW_ARCHIVES` each look like one producer that varies its name. */
const MANY_SOURCES = 32;
const FEW_ARCHIVES = 3;

/**
 * The order in which archives make room: the source that holds most gives up its oldest, so that its flood spares the
 * others. A crowd of small sources counts as one, which gives up first its shortest archives that have no outcome.
 */
export function evictionOrder(newestFirst: Removable[], sizeOf: (archive: Removable) => number): Removable[] {
  const position = new Map(newestFirst.map((archive, index) => [archive, index]));
  const olderFirst = (a: Removable, b: Removable) => (position.get(b) ?? 0) - (position.get(a) ?? 0);
  const bySource = [...groupBy(newestFirst, ({ source }) => source).values()];
  const small = bySource.filter(({ length }) => length <= FEW_ARCHIVES);
  if (small.length <= MANY_SOURCES) return fullestFirst(bySource, sizeOf, olderFirst);
  const crowd = concatenate(small).sort((a, b) => b.isDecided - a.isDecided || b.count - a.count || olderFirst(b, a));
  return fullestFirst([...bySource.filter(({ length }) => length > FEW_ARCHIVES), crowd], sizeOf, olderFirst);
}
