import { DAY_MS } from '../common/limits.js';
import { isBuiltIn } from '../events/catalog.js';
import { type Commit, type SavedState, stateNamespace } from '../events/commit/commit.js';
import { KINDS, type Kind } from '../events/event.js';
import type { Draft } from '../pipeline/apply/draft.js';
import type { Entry } from '../pipeline/journal.js';
import { deletedBy } from '../query/hiding.js';

/** The day on which each type was last stored, by its kind, a space and its name. */
const SAVED_TYPES = stateNamespace<number>('type');

export const dayOf = (time: number) => Math.floor(time / DAY_MS);

/**
 * The types that count towards the limit in a cluster. Each node's retention is its own, so they cannot be the types that
 * still have events. They are those stored today or yesterday, and not deleted since.
 */
export function savedTypes(saved: SavedState): { key: string; kind: Kind; type: string; day: number }[] {
  return saved.list(SAVED_TYPES).flatMap(([key, day]) => {
    const kind = KINDS.find((candidate) => key.startsWith(`${candidate} `));
    return kind ? [{ key, kind, type: key.slice(kind.length + 1), day }] : [];
  });
}

/** Returns whether it forgot any type. */
export function forgetTypes(
  saved: SavedState,
  entries: Entry[],
  newDay: number | undefined,
  writer: Pick<Draft, 'set'>,
): boolean {
  const deletions = entries.flatMap((entry) => (entry.op === 'erase' ? [deletedBy(entry.erasure)] : []));
  if (deletions.length === 0 && newDay === undefined) return false;
  const forgotten = savedTypes(saved).filter(
    (type) => type.day < (newDay ?? 0) - 1 || deletions.some(({ admits }) => admits(type)),
  );
  for (const { key } of forgotten) writer.set(SAVED_TYPES, key, undefined);
  return forgotten.length > 0;
}

export function saveTypes(saved: SavedState, { events, receivedAt }: Commit, writer: Pick<Draft, 'set'>): void {
  const today = dayOf(receivedAt);
  const keys = new Set<string>();
  for (const { kind, type } of events) if (!isBuiltIn(type)) keys.add(`${kind} ${type}`);
  for (const key of keys) if (saved.get(SAVED_TYPES, key) !== today) writer.set(SAVED_TYPES, key, today);
}
