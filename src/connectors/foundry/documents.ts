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

export function holdsUnsafeKey(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(
    ([key, inner]) => key.split('.').some((part) => UNSAFE_KEYS.has(part)) || holdsUnsafeKey(inner),
  );
}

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
 * Applies a change by Foundry's rules, without mutating either argument. A key may be a dotted path; the prefix `-=`
 * deletes it and `==` replaces it. Without `recursive`, top-level keys replace the old values whole.
 */
export function merge(old: unknown, change: Data, recursive = true): Data {
  const merged = new Map(Object.entries(isData(old) ? old : {}));
  for (const [path, given] of Object.entries(change)) {
    const [, operator, key = '', rest] = /^(-=|==)?([^.]*)(?:\.(.*))?$/s.exec(path) ?? [];
    if (UNSAFE_KEYS.has(key)) continue;
    const value = rest === undefined ? given : { [rest]: given };
    if (operator === '-=') merged.delete(key);
    else merged.set(key, mergeValue(key, operator || !recursive ? undefined : merged.get(key), value));
  }
  return Object.fromEntries(merged);
}
