import { concatenate } from '../../common/collections.js';
import type { Commit } from '../../events/commit/commit.js';
import type { RecordedEvent } from '../../events/event.js';
import { type Block, EventBlock } from './block.js';
import { BlockWriter } from './block-writer.js';
import { ColumnBlock } from './column-block.js';
import { asBuffer, openLines, openPlain, plainBytes } from './frame.js';

/** The events that a commit added to one archive. */
export interface Membership {
  archiveId: string;
  /** Inclusive ranges of ids in this raw row, so that the events need not be written twice. */
  runs: [firstId: number, lastId: number][];
  copies: RecordedEvent[];
}

/** The first line of a raw row. Its events, whose ids are consecutive, follow as a block unless they are here. */
export interface RawHead<Change = unknown> {
  archived: Membership[];
  events?: RecordedEvent[];
  /** What else the commit changed, if it left the other tables alone. */
  changes?: Change[];
}

/** Columns would cost more than they save for so few events. */
export const SMALL_ROW_EVENTS = 32;
const MAX_ROW_EVENTS = 65_536;
/** The approximate memory that an event needs during sealing, on top of its encoded size. */
const BYTES_PER_EVENT = 64;

/** A raw row's size in bytes, as counted for sealing and backpressure. */
export const weightOf = (body: Uint8Array, count: number) => body.length + count * BYTES_PER_EVENT;

function toRuns(ids: number[]): Membership['runs'] {
  const runs: Membership['runs'] = [];
  let run: Membership['runs'][number] | undefined;
  for (const id of ids) {
    if (run?.[1] === id - 1) run[1] = id;
    else {
      run = [id, id];
      runs.push(run);
    }
  }
  return runs;
}

export const membershipsOf = ({ archives }: Commit): Membership[] =>
  [...archives]
    .filter(([, write]) => write.eventIds.length + write.copies.length > 0)
    .map(([archiveId, { eventIds, copies }]) => ({ archiveId, runs: toRuns(eventIds), copies }));

/** A row is sealed and read whole, so the memory that either needs would otherwise grow with the commit. */
export function splitIntoRows(events: RecordedEvent[], archived: Membership[]) {
  if (events.length <= MAX_ROW_EVENTS) return [{ events, archived }];
  const length = Math.ceil(events.length / Math.ceil(events.length / MAX_ROW_EVENTS));
  return Array.from({ length: Math.ceil(events.length / length) }, (_, index) => {
    const own = events.slice(index * length, (index + 1) * length);
    const [firstId, lastId] = [own[0]?.id ?? 0, own.at(-1)?.id ?? 0];
    const shares = archived.map(
      ({ archiveId, runs, copies }): Membership => ({
        archiveId,
        runs: runs
          .filter(([first, last]) => first <= lastId && last >= firstId)
          .map(([first, last]) => [Math.max(first, firstId), Math.min(last, lastId)]),
        copies: index === 0 ? copies : [],
      }),
    );
    return { events: own, archived: shares.filter(({ runs, copies }) => runs.length + copies.length > 0) };
  });
}

export function writeRawBody({ events = [], ...head }: RawHead): Buffer {
  if (events.length <= SMALL_ROW_EVENTS) return Buffer.from(`${JSON.stringify({ ...head, events })}\n`);
  const writer = new BlockWriter(events.length, false);
  for (const event of events) writer.add(event);
  return Buffer.concat([Buffer.from(`${JSON.stringify(head)}\n`), ...plainBytes(writer.pack())]);
}

export function openRawBody<Change>(body: Uint8Array): RawHead<Change> & { block: Block } {
  const bytes = asBuffer(body);
  const rest = bytes.subarray(bytes.indexOf('\n') + 1);
  const head: RawHead<Change> | Membership[] = JSON.parse(bytes.toString('utf8', 0, bytes.length - rest.length));
  // Up to stored format 3, the line was only that list.
  if (Array.isArray(head)) return { archived: head, block: new ColumnBlock(openLines(rest)) };
  return { ...head, block: head.events ? new EventBlock(head.events) : new ColumnBlock(openPlain(rest)) };
}

export function membersOf<Event extends { id: number }>(events: Event[], { runs }: Membership): Event[] {
  const base = events[0]?.id ?? 0;
  return concatenate(runs.map(([first, last]) => events.slice(first - base, last - base + 1)));
}
