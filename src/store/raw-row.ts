import type { Commit } from '../events/commit.js';
import type { RecordedEvent } from '../events/event.js';

/** The events that a commit gave to one archive. */
interface Membership {
  archiveId: string;
  /** Inclusive ranges of ids in this row, so that they need not be written twice. */
  runs: [firstId: number, lastId: number][];
  copies: RecordedEvent[];
}

/** The JSON body of a raw row. Its events have consecutive ids. */
export interface RawBody {
  events: RecordedEvent[];
  archived: Membership[];
}

function toRuns(ids: number[]): Membership['runs'] {
  const runs: Membership['runs'] = [];
  for (const id of ids) {
    const run = runs.at(-1);
    if (run?.[1] === id - 1) run[1] = id;
    else runs.push([id, id]);
  }
  return runs;
}

export function rawBodyOf({ events, archives }: Commit): RawBody {
  const archived = [...archives]
    .filter(([, write]) => !write.discard && write.eventIds.length + write.copies.length > 0)
    .map(([archiveId, { eventIds, copies }]) => ({ archiveId, runs: toRuns(eventIds), copies }));
  return { events, archived };
}

export function parseRawBody(body: Uint8Array): RawBody {
  return JSON.parse(Buffer.from(body.buffer, body.byteOffset, body.length).toString());
}

export function archivedEvents({ events, archived }: RawBody, archiveId: string): RecordedEvent[] {
  const membership = archived.find((candidate) => candidate.archiveId === archiveId);
  if (!membership) return [];
  const base = events[0]?.id ?? 0;
  const members = membership.runs.flatMap(([first, last]) => events.slice(first - base, last - base + 1));
  return membership.copies.concat(members);
}
