import type { RecordedEvent } from '../events/event.js';
import { getOrCreate, groupBy, sumOf } from '../events/maps.js';
import { type SealedChunk, sealChunks } from './chunk-writer.js';
import { membersOf, parseRawBody, weightOf } from './raw-row.js';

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

/** What one archive gets from a job. */
interface Share {
  /** Chunks that the log has too. */
  shared: SealedChunk[];
  /** Events that must be compressed for it alone. */
  rest: RecordedEvent[];
}

/** Fewer events than this compress and scan better among the others of their type, even if that stores them twice. */
const WORTH_SHARING = 200;

function byType(events: RecordedEvent[]): RecordedEvent[][] {
  return [...groupBy(events, ({ type }) => type).values()].flatMap((ofType) =>
    ofType.every(({ kind }) => kind === ofType[0]?.kind) ? [ofType] : [...groupBy(ofType, ({ kind }) => kind).values()],
  );
}

/** Which archives want which of a job's events. */
class Claims {
  readonly shares = new Map<string, Share>();
  /** By id less `#firstId`: the first archive to claim each event. */
  readonly #owners: (Share | undefined)[];
  readonly #firstId: number;

  constructor(rows: ReturnType<typeof parseRawBody>[], firstId: number, count: number) {
    this.#firstId = firstId;
    this.#owners = new Array(count).fill(undefined);
    for (const { events, archived } of rows) {
      for (const membership of archived) {
        const share = getOrCreate(this.shares, membership.archiveId, (): Share => ({ shared: [], rest: [] }));
        for (const copy of membership.copies) share.rest.push(copy);
        for (const event of membersOf(events, membership)) {
          if (this.#owners[event.id - firstId]) share.rest.push(event);
          else this.#owners[event.id - firstId] = share;
        }
      }
    }
  }

  /** Cuts one type's events into the log's chunks, such that an archive can use the same ones. */
  sealOfType(events: RecordedEvent[]): SealedChunk[] {
    const chunks: SealedChunk[] = [];
    const byOwner = groupBy(events, ({ id }) => this.#owners[id - this.#firstId]);
    const pooled: RecordedEvent[][] = [];
    for (const [share, owned] of byOwner) {
      if (share && (owned.length >= WORTH_SHARING || byOwner.size === 1)) {
        const sealed = sealChunks(owned);
        chunks.push(...sealed);
        share.shared.push(...sealed);
      } else {
        pooled.push(owned);
        if (share) share.rest.push(...owned);
      }
    }
    return [...chunks, ...sealChunks(pooled.flat().sort((a, b) => a.id - b.id))];
  }
}

export function seal({ segmentBytes, segmentEvents, ...job }: SealJob): Sealed {
  const rows = job.rows.map(({ body, receivedAt }) => ({ ...parseRawBody(body), body, receivedAt }));
  const events = rows.flatMap((row) => row.events);
  const claims = new Claims(rows, events[0]?.id ?? 0, events.length);

  // Even cuts, so that one huge commit does not become a segment that is slow to read and coarse to remove.
  const byBytes = Math.floor(sumOf(rows, (row) => weightOf(row.body, row.events.length)) / segmentBytes);
  const length = Math.ceil(events.length / Math.max(1, byBytes, Math.ceil(events.length / segmentEvents)));
  const segments: SealedSegment[] = [];
  for (let start = 0; start < events.length; start += length) {
    const slice = events.slice(start, start + length);
    const lastId = slice.at(-1)?.id ?? 0;
    const soFar = rows.filter((row) => (row.events[0]?.id ?? Number.POSITIVE_INFINITY) <= lastId);
    const receivedAt = soFar.reduce((latest, row) => Math.max(latest, row.receivedAt), 0);
    segments.push({ lastId, receivedAt, chunks: byType(slice).flatMap((ofType) => claims.sealOfType(ofType)) });
  }

  const parts = [...claims.shares].map(([archiveId, { shared, rest }]) => ({
    archiveId,
    chunks: [...shared, ...byType(rest.sort((a, b) => a.id - b.id)).flatMap(sealChunks)],
  }));
  return { segments, parts };
}
