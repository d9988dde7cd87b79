// Reads Foundry's documents, whose shape depends on the game system, and applies the partial changes that it broadcasts.
import { type Data, isData } from '../../events/event.js';

export const documentsIn = (list: unknown): Data[] => (Array.isArray(list) ? list.filter(isData) : []);

export function valueAt(document: unknown, path: string): unknown {
  return path
    .split('.')
    .reduce((value, key) => (isData(value) && Object.hasOwn(value, key) ? value[key] : undefined), document);
}

export const textIn = (value: unknown) => (typeof value === 'string' && value !== '' ? value : undefined);
export const numberIn = (value: unknown) => (typeof value === 'number' ? value : undefined);

/** Players control much of a document, so keys that could pollute a prototype are dropped. */
const UNSAFE_KEYS = new Set(['__proto__', 'constructor', 'prototype']);
const EMBEDDED = new Set(['combatants', 'tokens']);

/** Marks an object as one of version 14's operators, and names it. */
const OPERATOR_KEY = '__$OPERATOR$__';
/** The key prefix that earlier versions use for each operator. */
const PREFIXES = new Map<unknown, string>([
  ['ForcedDeletion', '-='],
  ['ForcedReplacement', '=='],
]);

const isOperator = (value: unknown): value is Data => isData(value) && Object.hasOwn(value, OPERATOR_KEY);

/** Says what `merge` would leave out of a value, if anything. */
export function problemIn(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  if (isOperator(value) && !PREFIXES.has(value[OPERATOR_KEY])) return 'A change with an unknown operator was ignored.';
  for (const [key, inner] of Object.entries(value)) {
    const isUnsafe = key.split('.').some((part) => UNSAFE_KEYS.has(part));
    const problem = isUnsafe ? 'A key such as __proto__ was dropped from a document.' : problemIn(inner);
    if (problem) return problem;
  }
  return undefined;
}

/** Turns the first step of each dotted key into an object: `{'a.b.c': 1}` becomes `{a: {'b.c': 1}}`. */
function nested(change: Data): Map<string, unknown> {
  const fields = new Map<string, unknown>();
  for (const [path, value] of Object.entries(change)) {
    const [key = '', ...rest] = path.split('.');
    const earlier = fields.get(key);
    const given = rest.length > 0 ? { [rest.join('.')]: value } : value;
    fields.set(key, isData(earlier) && isData(given) ? { ...earlier, ...given } : given);
  }
  return fields;
}

/** The top-level fields of a change, each with its operator as a prefix, whichever way it was written. */
function fieldsOf(change: Data): { prefix: string | undefined; key: string; value: unknown }[] {
  return [...nested(change)].flatMap(([written, value]) => {
    const [, prefix, key = ''] = /^(-=|==)?(.*)$/s.exec(written) ?? [];
    if (UNSAFE_KEYS.has(key)) return [];
    if (!isOperator(value)) return [{ prefix, key, value }];
    const known = PREFIXES.get(value[OPERATOR_KEY]);
    return known ? [{ prefix: known, key, value: value.value }] : [];
  });
}

/** Rewrites a change that was made with `recursive: false`, whose top-level fields replace the old ones whole. */
export const asReplacement = (change: Data): Data =>
  Object.fromEntries(fieldsOf(change).map(({ prefix = '==', key, value }) => [prefix + key, value]));

function mergeEmbedded(old: Data[], changes: Data[]): Data[] {
  const byId = new Map(old.map((document) => [document._id, document]));
  for (const change of changes) byId.set(change._id, merge(byId.get(change._id), change));
  return [...byId.values()];
}

function mergeValue(key: string, old: unknown, value: unknown): unknown {
  if (EMBEDDED.has(key) && Array.isArray(value)) return mergeEmbedded(documentsIn(old), documentsIn(value));
  return isData(value) ? merge(old, value) : value;
}

/**
 * Applies a change by Foundry's rules, without mutating either argument. A key may be a dotted path. At any depth, `-=`
 * or `ForcedDeletion` deletes a field, unless it is a collection, and `==` or `ForcedReplacement` replaces it whole.
 */
export function merge(old: unknown, change: Data): Data {
  const merged = new Map(Object.entries(isData(old) ? old : {}));
  for (const { prefix, key, value } of fieldsOf(change)) {
    if (prefix !== '-=') merged.set(key, mergeValue(key, prefix ? undefined : merged.get(key), value));
    else if (!EMBEDDED.has(key)) merged.delete(key);
  }
  return Object.fromEntries(merged);
}

/** Whether a change sets, replaces or deletes the value at `path`, or anything that contains it. */
export function touches(change: Data, path: string): boolean {
  const untouched = Symbol();
  return valueAt(merge(merge({}, { [path]: untouched }), change), path) !== untouched;
}
