import { AfterlogError, quote } from '../../common/errors.js';
import type { RecordedEvent } from '../../events/event.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import { type MarkedIds, select } from '../../query/filter.js';
import type { LogReader } from '../../store/read/log-reader.js';

type Log = Pick<LogReader, 'scan'>;

/** A game's own events of type `mark`, such as raid markers, have another kind and are no marks. */
export const MARKS = select({ kinds: ['recorder'], types: ['mark'] });
const NAMES_SUGGESTED = 10;

/** Stores a mark, and returns the cursor just after it. */
export async function setMark(pipeline: Pipeline, name: string, note?: string): Promise<number> {
  const mark = { type: 'mark', kind: 'recorder', subject: name, data: { name, note } };
  const { lastId, rejected } = await pipeline.push({ input: 'push', source: 'afterlog', events: [mark] });
  if (rejected[0]) throw new AfterlogError('invalid_event', rejected[0].message);
  return lastId;
}

/** The latest mark of this name, and the mark after it if there is one yet. */
export async function findMark(log: Log, name: string): Promise<{ mark: RecordedEvent; next?: RecordedEvent }> {
  const names = new Set<string>();
  let mark: RecordedEvent | undefined;
  let next: RecordedEvent | undefined;
  await log.scan(MARKS, { order: 'newest', fields: [] }, (event) => {
    if (event.subject === name) mark = event;
    else next = event;
    if (names.size < NAMES_SUGGESTED) names.add(quote(event.subject ?? ''));
    return !mark;
  });
  if (mark) return { mark, next };
  const remedy = names.size > 0 ? `The latest are ${[...names].join(', ')}.` : 'Set one with events_mark.';
  throw new AfterlogError('not_found', `There is no mark ${quote(name)}. ${remedy}`);
}

export async function markedIds(log: Log, name: string): Promise<MarkedIds> {
  const { mark, next } = await findMark(log, name);
  return { afterId: mark.id, beforeId: next?.id ?? Infinity };
}

export async function nextMark(log: Log, afterId: number): Promise<RecordedEvent | undefined> {
  let next: RecordedEvent | undefined;
  await log.scan(MARKS, { afterId, fields: [], limit: 1 }, (event) => {
    next = event;
    return false;
  });
  return next;
}
