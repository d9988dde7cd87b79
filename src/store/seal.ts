import type { RecordedEvent } from '../events/event.js';
import { groupBy, sumOf } from '../events/maps.js';
import { type SealedChunk, sealChunks } from './chunk-writer.js';
import { archivedEvents, parseRawBody, type RawBody } from './raw-row.js';

export interface SealJob {
  rows: { body: Uint8Array; receivedAt: number }[];
  segmentBytes: number;
  segmentEvents: number;
}

export interface SealedSegment {
  lastId: number;
  receivedAt: number;
  chunks: SealedChunk[];
}

export interface Sealed {
  segments: SealedSegment[];
  parts: { archiveId: string; chunks: SealedChunk[] }[];
}

const byType = (events: RecordedEvent[]) =>
  [...groupBy(events, ({ type }) => type).values()].flatMap((ofType) => [
    ...groupBy(ofType, ({ kind }) => kind).values(),
  ]);

/** Compresses each list of events once, since an archive often takes every event of a type. */
function sealOnce(): (events: RecordedEvent[]) => SealedChunk[] {
  const done = new Map<RecordedEvent | undefined, { events: RecordedEvent[]; chunks: SealedChunk[] }>();
  return (events) => {
    const twin = done.get(events[0]);
    if (twin?.events.length === events.length && twin.events.every((event, row) => event === events[row])) {
      return twin.chunks;
    }
    const chunks = sealChunks(events);
    done.set(events[0], { events, chunks });
    return chunks;
  };
}

/** Even cuts, so that one huge commit does not become a segment that is slow to read and coarse to remove. */
function segmentLength({ rows, segmentBytes, segmentEvents }: SealJob, count: number): number {
  const byBytes = Math.floor(sumOf(rows, ({ body }) => body.length) / segmentBytes);
  return Math.ceil(count / Math.max(1, byBytes, Math.ceil(count / segmentEvents)));
}

function archiveIdsOf(bodies: RawBody[]): Set<string> {
  return new Set(bodies.flatMap(({ archived }) => archived.map(({ archiveId }) => archiveId)));
}

export function seal(job: SealJob): Sealed {
  const rows = job.rows.map(({ body, receivedAt }) => ({ ...parseRawBody(body), receivedAt }));
  const events = rows.flatMap((row) => row.events);
  const chunksOf = sealOnce();

  const segments: SealedSegment[] = [];
  const length = segmentLength(job, events.length);
  for (let start = 0; start < events.length; start += length) {
    const slice = events.slice(start, start + length);
    const lastId = slice.at(-1)?.id ?? 0;
    const soFar = rows.filter((row) => (row.events[0]?.id ?? Number.POSITIVE_INFINITY) <= lastId);
    const receivedAt = soFar.reduce((latest, row) => Math.max(latest, row.receivedAt), 0);
    segments.push({ lastId, receivedAt, chunks: byType(slice).flatMap(chunksOf) });
  }

  const parts = [...archiveIdsOf(rows)].map((archiveId) => {
    const members = rows.flatMap((row) => archivedEvents(row, archiveId)).sort((a, b) => a.id - b.id);
    return { archiveId, chunks: byType(members).flatMap(chunksOf) };
  });
  return { segments, parts };
}
