import type { Kind, NewEvent, RecordedEvent } from '../events/event.js';
import type { Filter } from './filter.js';

// A state is the latest event of one source, type and subject.

/** The kinds whose latest event is a current value, unlike a chat line or a hit. */
export const STATEFUL_KINDS: Kind[] = ['state', 'data', 'telemetry'];

export const stateKey = ({ source, type, subject }: NewEvent) => JSON.stringify([source, type, subject]);

export const isLater = (a: RecordedEvent, b: RecordedEvent) => (a.timestamp - b.timestamp || a.id - b.id) > 0;

/** Narrows a filter that names no types or kinds to the kinds that hold state. */
export const stateFilter = (filter: Filter): Filter =>
  filter.kinds || filter.types ? filter : { ...filter, kinds: STATEFUL_KINDS };

/** A filter without its tests of values. Those apply after the latest event is found, or a replaced one could match. */
export function scopeOf({ where, contains, minLevel, ...scope }: Filter): Filter {
  return scope;
}
