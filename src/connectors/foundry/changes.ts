// Foundry broadcasts only what changed in a document. These are its rules for laying that over the old one.
import { type Data, isData } from '../../events/event.js';
import { documentsIn } from './values.js';

/** Players control much of a document. */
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

/** Changes neither argument. Without `recursive`, the top-level keys of the change replace the old ones whole. */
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
