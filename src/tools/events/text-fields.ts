import type { RecordedEvent } from '../../events/event.js';
import type { Condition } from '../../query/where.js';

/** A field of `data` as text, whatever a producer put there. */
export function textAt({ data }: RecordedEvent, key: string): string {
  const value = data?.[key] ?? '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** No condition if there is no text; else that one of the fields holds it, in any case. */
export function containedIn(fields: string[], text: string | undefined): Condition[] {
  const needle = text?.trim().toLowerCase();
  if (!needle) return [];
  return [{ fields, holds: (event) => fields.some((key) => textAt(event, key).toLowerCase().includes(needle)) }];
}
