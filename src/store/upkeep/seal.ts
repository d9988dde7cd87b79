import { parentPort } from 'node:worker_threads';
import { concatenate, getOrCreate, groupBy, sumOf } from '../../common/collections.js';
import type { Kind } from '../../events/event.js';
import { type Block, blockOf, type RowReader } from '../codec/block.js';
import { type SealedChunk, sealChunks } from '../codec/chunk-writer.js';
import { membersOf, openRawBody, weightOf } from '../codec/raw-row.js';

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

/** Stands for an event until its chunk is written. Holding a whole job's events would cost more in collection than in work. */
interface Stub {
  id: number;
  kind: Kind;
  type: string;
  row: number;
  read: RowReader;
}

/** What one archive gets from a job. */
interface Share {
  /** Chunks that the log has too. */
  shared: SealedChunk[];
  /** Events that must be compressed for it alone. */
  rest: Stub[];
}

/** Fewer events than this compress and scan better among the others of their type, even if that stores them twice. */
const WORTH_SHARING = 200;

function stubsOf(block: Block): Stub[] {
  const [readEnvelope, read] = [block.reader([]), block.reader()];
  return block.ids.map((id, row) => {
    const { kind, type } = readEnvelope(row);
    return { id, kind, type, row, read };
  });
}

function openRow({ body, receivedAt }: SealJob['rows'][number]) {
  const { archived, block } = openRawBody(body);
  return { archived, events: stubsOf(block), weight: weightOf(body, block.ids.length), receivedAt };
}

const chunksOf = (stubs: Stub[]) => sealChunks(stubs.map(({ read, row }) => read(row)));

function byType(events: Stub[]): Stub[][] {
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

  constructor(rows: ReturnType<typeof openRow>[], firstId: number, count: number) {
    this.#firstId = firstId;
    this.#owners = new Array(count).fill(undefined);
    for (const { events, archived } of rows) {
      for (const membership of archived) {
        const share = getOrCreate(this.shares, membership.archiveId, (): Share => ({ shared: [], rest: [] }));
        for (const copy of stubsOf(blockOf(membership.copies))) share.rest.push(copy);
        for (const event of membersOf(events, membership)) {
          if (this.#owners[event.id - firstId]) share.rest.push(event);
          else this.#owners[event.id - firstId] = share;
        }
      }
    }
  }

  /** Cuts one type's events into the log's chunks, such that an archive can use the same ones. */
  sealOfType(events: Stub[]): SealedChunk[] {
    const chunks: SealedChunk[] = [];
    const byOwner = groupBy(events, ({ id }) => this.#owners[id - this.#firstId]);
    const pooled: Stub[][] = [];
    for (const [share, owned] of byOwner) {
      if (share && (owned.length >= WORTH_SHARING || byOwner.size === 1)) {
        const sealed = chunksOf(owned);
        chunks.push(...sealed);
        share.shared.push(...sealed);
      } else {
        pooled.push(owned);
        if (share) share.rest.push(...owned);
      }
    }
    return [...chunks, ...chunksOf(concatenate(pooled).sort((a, b) => a.id - b.id))];
  }
}

export function seal({ segmentBytes, segmentEvents, ...job }: SealJob): Sealed {
  const rows = job.rows.map(openRow);
  const events = concatenate(rows.map((row) => row.events));
  const claims = new Claims(rows, events[0]?.id ?? 0, events.length);

  // Even cuts, so that one huge commit does not become a segment that is slow to read and coarse to remove.
  const byBytes = Math.floor(sumOf(rows, ({ weight }) => weight) / segmentBytes);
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
    chunks: [...shared, ...byType(rest.sort((a, b) => a.id - b.id)).flatMap(chunksOf)],
  }));
  return { segments, parts };
}

parentPort?.on('message', (job: SealJob) => parentPort?.postMessage(seal(job)));
