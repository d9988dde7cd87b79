export function getOrCreate<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

export function groupBy<Key, Value>(values: Iterable<Value>, keyOf: (value: Value) => Key): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  const newGroup = (): Value[] => [];
  for (const value of values) getOrCreate(groups, keyOf(value), newGroup).push(value);
  return groups;
}

/** Flattens one level, many times faster than `Array.prototype.flat`. */
export function concatenate<Value>(lists: Iterable<readonly Value[]>): Value[] {
  const all: Value[] = [];
  for (const list of lists) for (const value of list) all.push(value);
  return all;
}

/**
 * What to keep of a table that has outgrown its room: the first items of each ranking, with an equal share of `room`
 * for each. Ranking by both use and recency stops a flood of new names from displacing the busy ones, and the reverse.
 */
export function leadersOf<Item>(rankings: Item[][], room: number, sizeOf: (item: Item) => number): Set<Item> {
  const kept = new Set<Item>();
  for (const ranking of rankings) {
    let left = room / rankings.length;
    for (const item of ranking) {
      if (kept.has(item) || sizeOf(item) > left) continue;
      kept.add(item);
      left -= sizeOf(item);
    }
  }
  return kept;
}

/**
 * The order in which to remove items so that the group that holds most gives up its oldest first. `groups` list their
 * items newest first. Each group's newest item counts for nothing, so all of those come last.
 */
export function fullestFirst<Item>(
  groups: Iterable<Item[]>,
  sizeOf: (item: Item) => number,
  tieBreak: (a: Item, b: Item) => number,
): Item[] {
  const ranked: { item: Item; held: number }[] = [];
  for (const group of groups) {
    let held = 0;
    for (const [index, item] of group.entries()) {
      if (index > 0) held += sizeOf(item);
      ranked.push({ item, held });
    }
  }
  return ranked.sort((a, b) => b.held - a.held || tieBreak(a.item, b.item)).map(({ item }) => item);
}

export function sumOf<Value>(values: Iterable<Value>, amountOf: (value: Value) => number): number {
  let sum = 0;
  for (const value of values) sum += amountOf(value);
  return sum;
}

export const meanOf = (values: number[]) =>
  values.length > 0 ? sumOf(values, (value) => value) / values.length : undefined;
