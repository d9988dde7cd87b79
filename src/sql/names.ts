import { groupBy } from '../common/collections.js';

export const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`;

/**
 * A name in SQL for each of ours. One that is reserved gets the prefix. SQL ignores case, so names that differ only by case
 * are all numbered: neither is then taken for the other.
 */
export function sqlNames(names: Iterable<string>, reserved: readonly string[], prefix: string): Map<string, string> {
  const taken = new Set(reserved.map((name) => name.toLowerCase()));
  const baseOf = (name: string) => (taken.has(name.toLowerCase()) || name === '' ? prefix : '') + usable(name);
  const groups = groupBy([...names].sort(), (name) => baseOf(name).toLowerCase());
  const [given, used] = [new Map<string, string>(), new Set(groups.keys())];
  for (const group of groups.values()) {
    let number = 0;
    for (const name of group) {
      let candidate = baseOf(name);
      while (group.length > 1 && used.has(candidate.toLowerCase())) candidate = `${baseOf(name)}_${++number}`;
      used.add(candidate.toLowerCase());
      given.set(name, candidate);
    }
  }
  return given;
}

const usable = (name: string) => name.toWellFormed().replaceAll('\0', '_');

/** What a name and every name that `sqlNames` may give it have in common. */
export const stemOf = (name: string, prefix: string) =>
  usable(name)
    .toLowerCase()
    .replace(new RegExp(`^(${prefix})+`), '')
    .replace(/(_\d+)+$/, '');
