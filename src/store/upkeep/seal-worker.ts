// The code of the worker thread that `Sealer` starts: it turns raw rows into compressed chunks.
import { parentPort, workerData } from 'node:worker_threads';
import { concatenate, getOrCreate, groupBy, sumOf } from '../../common/collections.js';
import type { Kind } from '../../events/event.js';
import { type Block, blockOf, type RowReader } from '../codec/block.js';
import { type SealedChunk, type SealedSegment, sealChunks } from '../codec/chunk-writer.js';
import { membersOf, openRawBody, weightOf } from '../codec/raw-row.js';

/** The `workerData` that tells the sealing thread from any other thread that imports this module. */
export const SEAL_WORKER = 'afterlog-seal-worker';

export interface SealJob {
  rows: { body: Uint8Array; receivedAt: number }[];
  segmentBytes: number;
  segmentEvents: number;
}

export interface SealResult {
  segments: SealedSegment[];
  archived: { archiveId: string; chunks: SealedChunk[] }[];
}

/** A reference to an event that is decoded only when its chunk is written, which saves garbage collection. */
interface EventRef {
  id: number;
  kind: Kind;
  type: string;
  row: number;
  read: RowReader;
}

/** The chunks and events that a job adds to one archive. */
interface ArchiveOutput {
  sharedWithLog: SealedChunk[];
  /** Events that must be compressed separately for this archive. */
  separate: EventRef[];
}

/**
 * An archive with this many events of one type gets chunks of them, which the log shares. Fewer would cut the log into
 * tiny chunks, so the archive gets a copy instead.
 */
const MIN_EVENTS_TO_SHARE = 200;

function refsOf(block: Block): EventRef[] {
  const [readEnvelope, read] = [block.reader([]), block.reader()];
  return block.ids.map((id, row) => {
    const { kind, type } = readEnvelope(row);
    return { id, kind, type, row, read };
  });
}

function openRow({ body, receivedAt }: SealJob['rows'][number]) {
  const { archived, block } = openRawBody(body);
  return { archived, events: refsOf(block), weight: weightOf(body, block.ids.length), receivedAt };
}

const chunksOf = (refs: EventRef[]) => sealChunks(refs.map(({ read, row }) => read(row)));

function byType(events: EventRef[]): EventRef[][] {
  return [...groupBy(events, ({ type }) => type).values()].flatMap((ofType) =>
    ofType.every(({ kind }) => kind === ofType[0]?.kind) ? [ofType] : [...groupBy(ofType, ({ kind }) => kind).values()],
  );
}

/** Assigns a job's events to archives, and decides which chunks an archive can share with the log. */
class ArchiveAssignment {
  readonly outputs = new Map<string, ArchiveOutput>();
  /** The first archive that each event belongs to, indexed by the event's id minus `#firstId`. */
  readonly #outputOfEvent: (ArchiveOutput | undefined)[];
  readonly #firstId: number;

  constructor(rows: ReturnType<typeof openRow>[], firstId: number, count: number) {
    this.#firstId = firstId;
    this.#outputOfEvent = new Array(count).fill(undefined);
    for (const { events, archived } of rows) {
      for (const membership of archived) {
        const output = getOrCreate(
          this.outputs,
          membership.archiveId,
          (): ArchiveOutput => ({ sharedWithLog: [], separate: [] }),
        );
        for (const copy of refsOf(blockOf(membership.copies))) output.separate.push(copy);
        for (const event of membersOf(events, membership)) {
          if (this.#outputOfEvent[event.id - firstId]) output.separate.push(event);
          else this.#outputOfEvent[event.id - firstId] = output;
        }
      }
    }
  }

  /** Seals one type's events into chunks for the log, split by archive where the archive can share them. */
  sealOfType(events: EventRef[]): SealedChunk[] {
    const chunks: SealedChunk[] = [];
    const byArchive = groupBy(events, ({ id }) => this.#outputOfEvent[id - this.#firstId]);
    const pooled: EventRef[][] = [];
    for (const [output, members] of byArchive) {
      if (output && (members.length >= MIN_EVENTS_TO_SHARE || byArchive.size === 1)) {
        const sealed = chunksOf(members);
        chunks.push(...sealed);
        output.sharedWithLog.push(...sealed);
      } else {
        pooled.push(members);
        if (output) output.separate.push(...members);
      }
    }
    return [...chunks, ...chunksOf(concatenate(pooled).sort((a, b) => a.id - b.id))];
  }
}

function seal({ segmentBytes, segmentEvents, ...job }: SealJob): SealResult {
  const rows = job.rows.map(openRow);
  const events = concatenate(rows.map((row) => row.events));
  const assignment = new ArchiveAssignment(rows, events[0]?.id ?? 0, events.length);

  // Split evenly, so that a huge commit does not become one segment that is slow to read and removed all at once.
  const byBytes = Math.floor(sumOf(rows, ({ weight }) => weight) / segmentBytes);
  const length = Math.ceil(events.length / Math.max(1, byBytes, Math.ceil(events.length / segmentEvents)));
  const segments: SealedSegment[] = [];
  for (let start = 0; start < events.length; start += length) {
    const slice = events.slice(start, start + length);
    const lastId = slice.at(-1)?.id ?? 0;
    const soFar = rows.filter((row) => (row.events[0]?.id ?? Number.POSITIVE_INFINITY) <= lastId);
    const receivedAt = soFar.reduce((latest, row) => Math.max(latest, row.receivedAt), 0);
    segments.push({ lastId, receivedAt, chunks: byType(slice).flatMap((ofType) => assignment.sealOfType(ofType)) });
  }

  const archived = [...assignment.outputs].map(([archiveId, { sharedWithLog, separate }]) => ({
    archiveId,
    chunks: [...sharedWithLog, ...byType(separate.sort((a, b) => a.id - b.id)).flatMap(chunksOf)],
  }));
  return { segments, archived };
}

if (workerData === SEAL_WORKER) parentPort?.on('message', (job: SealJob) => parentPort?.postMessage(seal(job)));
