import { concatenate, fullestFirst, groupBy } from '../../common/collections.js';
import type { Removable } from '../tables/archive-table.js';

/**
 * More than `MANY_SOURCES` sources look like one producer that varies its name, if they have no more than `FEW_ARCHIVES`
 * each or appear within `FLOOD_MS`.
 */
const MANY_SOURCES = 32;
const FEW_ARCHIVES = 3;
const FLOOD_MS = 600_000;

/** One source's archives, newest first. */
type Source = Removable[];

const appearedAt = (source: Source | undefined) => source?.at(-1)?.updatedAt ?? Number.NaN;

function floodingSources(earliestFirst: Source[]): Set<Source> {
  const flooding = new Set<Source>();
  for (const [index, source] of earliestFirst.entries()) {
    if (appearedAt(earliestFirst[index + MANY_SOURCES]) - appearedAt(source) <= FLOOD_MS)
      for (const member of earliestFirst.slice(index, index + MANY_SOURCES + 1)) flooding.add(member);
  }
  return flooding;
}

/** Takes from two rankings of the same archives in turn. */
const alternate = (first: Removable[], second: Removable[]) => [
  ...new Set(first.flatMap((archive, index) => [archive, second[index] ?? archive])),
];

/**
 * The source that holds most gives up its oldest, so that its flood spares the others.
 * A crowd of sources counts as one, which gives up first its shortest archives that have no outcome. A flood's
 * archives can look like real ones, so during a flood the crowd also keeps those of its earliest sources.
 */
function fairOrder(newestFirst: Removable[], sizeOf: (archive: Removable) => number): Removable[] {
  const position = new Map(newestFirst.map((archive, index) => [archive, index]));
  const olderFirst = (a?: Removable, b?: Removable) => ((b && position.get(b)) ?? 0) - ((a && position.get(a)) ?? 0);
  const sources = [...groupBy(newestFirst, ({ source }) => source).values()];
  sources.sort((a, b) => olderFirst(a.at(-1), b.at(-1)));
  const flooding = floodingSources(sources);
  const isInCrowd = (source: Source) => source.length <= FEW_ARCHIVES || flooding.has(source);
  const members = sources.filter(isInCrowd);
  if (members.length <= MANY_SOURCES) return fullestFirst(sources, sizeOf, olderFirst);
  const bySeniority = concatenate(members);
  const byWorth = bySeniority.toSorted((a, b) => b.isDecided - a.isDecided || b.count - a.count || olderFirst(b, a));
  const crowd = flooding.size > 0 ? alternate(byWorth, bySeniority) : byWorth;
  return fullestFirst([...sources.filter((source) => !isInCrowd(source)), crowd], sizeOf, olderFirst);
}

/** The order in which archives make room: all trash, and then the rest. */
export function evictionOrder(newestFirst: Removable[], sizeOf: (archive: Removable) => number): Removable[] {
  const byIsTrash = groupBy(newestFirst, ({ isTrash }) => isTrash === 1);
  return [true, false].flatMap((isTrash) => fairOrder(byIsTrash.get(isTrash) ?? [], sizeOf));
}
