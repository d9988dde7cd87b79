import type { RecordedEvent } from '../../events/event.js';
import { dataOf, sourceOf, targetOf } from '../fields.js';
import type { FightSummary } from '../summary.js';
import type { Slice } from './fight.js';

/** These describe the fight or its actors, whenever they happened. */
const CONTEXT_TYPES = new Set(['actor', 'party_change', 'targetable', 'combat_start', 'combat_end']);

/**
 * Chooses the events that an analysis of a slice needs. From outside the slice it keeps one event for each pair of
 * actors, from which the roster learns their names, owners and sides, and DalamudMCP's rows, which are counted whole.
 */
export function sliceKeeper({ startedAt }: FightSummary, { fromMs = -Infinity, toMs = Infinity }: Slice) {
  const pairs = new Set<string>();
  return (event: RecordedEvent): boolean => {
    const [atMs, data] = [event.timestamp - startedAt, dataOf(event)];
    if ((atMs >= fromMs && atMs <= toMs) || CONTEXT_TYPES.has(event.type) || data.rowId !== undefined) return true;
    const pair = [event.type, sourceOf(data), data.sourceName, data.ownerId, targetOf(data), data.targetName];
    const key = JSON.stringify(pair);
    return !pairs.has(key) && Boolean(pairs.add(key));
  };
}
