import { concatenate } from '../../common/collections.js';
import type { Commit } from '../../events/commit/commit.js';
import type { RecordedEvent } from '../../events/event.js';
import { type Block, eventsOf } from './block.js';
import { writeBlock } from './block-writer.js';
import { ColumnBlock } from './column-block.js';

/** The events that a commit added to one archive. */
interface Membership {
  archiveId: string;
  /** Inclusive ranges of ids in this raw row, so that the events need not be written twice. */
  runs: [firstId: number, lastId: number][];
  copies: RecordedEvent[];
}

/** A raw row's content. It is stored as one JSON line for `archived`, then the events (consecutive ids) as columns. */
export interface RawBody {
  events: RecordedEvent[];
  archived: Membership[];
}

/** The approximate memory that an event needs during sealing, on top of its encoded size. */
const BYTES_PER_EVENT = 128;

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

export function rawBodyOf({ events, archives }: Commit): RawBody {
  const archived = [...archives]
    .filter(([, write]) => write.eventIds.length + write.copies.length > 0)
    .map(([archiveId, { eventIds, copies }]) => ({ archiveId, runs: toRuns(eventIds), copies }));
  return { events, archived };
}

export function writeRawBody({ events, archived }: RawBody): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(archived)}\n`), writeBlock(events).content]);
}

export function openRawBody(body: Uint8Array): { archived: Membership[]; block: Block } {
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
  const columnsAt = bytes.indexOf('\n') + 1;
  return {
    archived: JSON.parse(bytes.toString('utf8', 0, columnsAt)),
    block: new ColumnBlock(bytes.subarray(columnsAt)),
  };
}

export function parseRawBody(body: Uint8Array): RawBody {
  const { archived, block } = openRawBody(body);
  return { archived, events: eventsOf(block) };
}

export function membersOf<Event extends { id: number }>(events: Event[], { runs }: Membership): Event[] {
  const base = events[0]?.id ?? 0;
  return concatenate(runs.map(([first, last]) => events.slice(first - base, last - base + 1)));
}

export function archivedEvents({ events, archived }: RawBody, archiveId: string): RecordedEvent[] {
  const membership = archived.find((candidate) => candidate.archiveId === archiveId);
  return membership ? membership.copies.concat(membersOf(events, membership)) : [];
}
