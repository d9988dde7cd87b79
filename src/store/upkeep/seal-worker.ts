// The code of the worker thread that `Sealer` starts: it turns raw rows into compressed chunks.
import { parentPort, workerData } from 'node:worker_threads';
import { concatenate, getOrCreate, groupBy, sumOf } from '../../common/collections.js';
import { EventBlock } from '../codec/block.js';
import { type EventRef, refsOf, type SealedChunk, type SealedSegment, sealChunks } from '../codec/chunk-writer.js';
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
/** A type with fewer events in a segment shares a chunk with the other rare types of its kind. */
const MIN_EVENTS_FOR_A_CHUNK = 64;

function openRow({ body, receivedAt }: SealJob['rows'][number]) {
  const { archived, block } = openRawBody(body);
  return { archived, events: refsOf(block), weight: weightOf(body, block.count), receivedAt };
}

const byId = (a: EventRef, b: EventRef) => a.id - b.id;

/** The events of each common type, and those of each kind's rare types together. */
function byType(events: EventRef[]): EventRef[][] {
  return [...groupBy(events, ({ kind }) => kind)].flatMap(([kind, ofKind]) => {
    const types = [...groupBy(ofKind, ({ type }) => type).values()];
    // A capture's packets are found by their position, which is counted by type.
    const isRare = ({ length }: EventRef[]) => length < MIN_EVENTS_FOR_A_CHUNK && kind !== 'packet';
    const pool = concatenate(types.filter(isRare)).sort(byId);
    return [...types.filter((ofType) => !isRare(ofType)), ...(pool.length > 0 ? [pool] : [])];
  });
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
        for (const copy of refsOf(new EventBlock(membership.copies))) output.separate.push(copy);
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
    const unshared: EventRef[][] = [];
    for (const [output, members] of byArchive) {
      if (output && (members.length >= MIN_EVENTS_TO_SHARE || byArchive.size === 1)) {
        const sealed = sealChunks(members);
        chunks.push(...sealed);
        output.sharedWithLog.push(...sealed);
      } else {
        unshared.push(members);
        if (output) for (const member of members) output.separate.push(member);
      }
    }
    return [...chunks, ...sealChunks(concatenate(unshared).sort(byId))];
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
    chunks: [...sharedWithLog, ...byType(separate.sort(byId)).flatMap((ofType) => sealChunks(ofType))],
  }));
  return { segments, archived };
}

if (workerData === SEAL_WORKER) parentPort?.on('message', (job: SealJob) => parentPort?.postMessage(seal(job)));
