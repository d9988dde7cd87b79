import type { RecordedEvent } from '../../events/event.js';
import { select } from '../../query/filter.js';
import type { Point } from '../../query/sequence/outcome.js';
import type { ScanOptions } from '../../store/read/visit.js';
import type { EventLog } from '../log/event-log.js';
import { findMark, MARKS } from '../log/marks.js';

export interface Start {
  afterId?: number;
  since?: number;
  mark?: string;
  /** The time of the starting point, as an earlier call reported it. */
  startedAt?: number;
}

async function firstEvent(log: EventLog, range: ScanOptions): Promise<RecordedEvent | undefined> {
  let first: RecordedEvent | undefined;
  await log.scan(select({}), { ...range, fields: [], limit: 1 }, (event) => {
    first = event;
    return false;
  });
  return first;
}

/** A cursor has no time of its own: it gets that of its mark, of when it was taken, or of the event nearest to it. */
async function pointAt(log: EventLog, id: number): Promise<Point> {
  const takenAt = log.timeOfCursor(id);
  const before = await firstEvent(log, { order: 'newest', beforeId: id + 1 });
  if (before?.id === id && MARKS.matches(before)) return { id, timestamp: before.timestamp };
  if (takenAt !== undefined) return { id, timestamp: takenAt };
  const nearest = before && !before.imported ? before : await firstEvent(log, { afterId: id });
  return { id, timestamp: nearest?.timestamp ?? Date.now(), source: nearest?.source };
}

/** The latest of the cursor, `since` and the mark; or now, if none is given. */
export async function startingPoint(log: EventLog, { afterId, since, mark, startedAt }: Start): Promise<Point> {
  const marked = mark === undefined ? undefined : (await findMark(log, mark)).mark;
  if (since !== undefined) {
    return { id: Math.max(afterId ?? 0, marked?.id ?? 0), timestamp: Math.max(since, marked?.timestamp ?? since) };
  }
  if (marked && marked.id >= (afterId ?? 0)) return { id: marked.id, timestamp: marked.timestamp };
  if (afterId !== undefined && startedAt !== undefined) return { id: afterId, timestamp: startedAt };
  if (afterId !== undefined) return pointAt(log, afterId);
  const id = log.cursorAtNow();
  return { id, timestamp: log.timeOfCursor(id) ?? Date.now() };
}
