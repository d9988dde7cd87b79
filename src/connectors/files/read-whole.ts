import { AfterlogError, quote } from '../../common/errors.js';
import type { Position, Receipt } from '../../events/commit/batch.js';
import { BUILT_IN, type Format, type FormatDetector, isLineFormat } from '../../formats/detect.js';
import type { DecodeOptions } from '../../formats/format.js';
import { type Bytes, peek } from '../../formats/peek.js';
import { unwrap } from '../../formats/unwrap.js';
import type { Intake } from '../connector.js';
import type { Bookmark } from './bookmark.js';
import { ContentMatcher } from './content-matcher.js';
import { type FileMetadata, lineBatches, streamBatches } from './decoded-batches.js';
import { type DecodedBatch, sendDecodedBatch } from './send-batch.js';
import { Spool } from './spool.js';

export interface ReadOptions {
  options: DecodeOptions;
  formats?: FormatDetector;
  /** Chooses the events' source name, given the name that an earlier import of the file used. */
  source(earlier: string | undefined, zipEntry?: string): string;
  imported: boolean;
  /** The intake stores nothing. */
  isDryRun?: boolean;
  /** The bytes arrive in real time, so a pause in them means that the source is idle. */
  live?: boolean;
  /** Stores every event again, even if the file was read before. */
  again?: boolean;
  /** `usual` gives the format that is detected when none is chosen. May throw to refuse the file. */
  onDetected?(format: Format, usual: () => Format | undefined): void;
  /** The file's size inside a zip. */
  packedBytes?: number;
  /** Stops the read after the batch in progress. */
  signal?: AbortSignal;
  /** Called after each batch, with the report so far; may throw to stop. */
  onCommitted?(receipt: Receipt, report: Progress): void;
}

export interface FileReport {
  format: string;
  source?: string;
  /** The events that this read accepted, including any that throttling then merged. */
  events: number;
  skipped: number;
  /** The first few skipped items, each with its place in the file. */
  problems: string[];
  notes: string[];
  archiveIds: string[];
}

type Progress = Pick<FileReport, 'events' | 'skipped' | 'problems'>;

/** A read that failed after it had stored some events. */
export class PartialRead extends AfterlogError {
  readonly kept: FileReport;

  constructor(cause: AfterlogError, kept: FileReport, isDryRun: boolean | undefined) {
    const advice = `What came before is kept as the source ${quote(kept.source)}: ${kept.events} of its events.`;
    super(cause.code, isDryRun ? cause.message : `${cause.message} ${advice}`, { cause });
    this.kept = kept;
  }
}

export const PROBLEMS_SHOWN = 20;
const NOTHING_NEW = 'This content was read before and holds nothing new.';
const BAD_LINES_ALWAYS_ALLOWED = 50_000;
const EVENTS_ALWAYS_ALLOWED = 500_000;
/** A log that repeats one short line compresses to a few lines a byte. */
const MAX_EVENTS_PER_BYTE = 20;

/** Only a compressed file can have more lines than bytes. A few kilobytes of it could take many minutes to read. */
function checkLineCounts({ events, skipped, problems }: Progress, fileBytes: number): void {
  const remedy = 'If it is genuine, decompress it first.';
  if (events > Math.max(EVENTS_ALWAYS_ALLOWED, MAX_EVENTS_PER_BYTE * fileBytes)) {
    const limit = `the limit of ${MAX_EVENTS_PER_BYTE} events for each of its bytes`;
    throw new AfterlogError('limit_exceeded', `The file expands past ${limit}. ${remedy}`);
  }
  if (skipped <= Math.max(BAD_LINES_ALWAYS_ALLOWED, fileBytes)) return;
  const limit = 'the limit of one bad line for each of its bytes';
  throw new AfterlogError('limit_exceeded', `The file expands past ${limit}. ${remedy} The first: ${problems[0]}`);
}

async function store(
  batches: AsyncIterable<DecodedBatch>,
  format: string,
  { bookmark, metadata }: { bookmark: Bookmark; metadata: FileMetadata },
  request: ReadOptions,
  intake: Intake,
): Promise<FileReport> {
  const source = request.source(bookmark.progress?.source);
  const header = { input: bookmark.key, source, imported: request.imported };
  const report: Progress = { events: 0, skipped: 0, problems: [] };
  const archiveIds = new Set<string>();
  const stored = () => ({ format, source, ...report, archiveIds: [...archiveIds], notes: [...metadata.notes] });
  const end = async (position?: Position) => {
    const receipt = await intake.send({ ...header, events: [], last: true, about: metadata.about, position });
    for (const id of receipt.archiveIds) archiveIds.add(id);
  };

  try {
    for await (const batch of batches) {
      const position = bookmark.advance({ ...batch.progress, source, complete: false });
      const { receipt, problems } = await sendDecodedBatch(
        intake,
        { ...header, position, draining: !request.live },
        batch,
      );
      report.events += receipt.stored + receipt.throttled;
      for (const note of receipt.notes ?? []) metadata.notes.add(note);
      report.skipped += problems.length;
      report.problems.push(...problems.slice(0, PROBLEMS_SHOWN - report.problems.length));
      for (const id of receipt.archiveIds) archiveIds.add(id);
      request.onCommitted?.(receipt, report);
      if (request.signal?.aborted) throw new AfterlogError('cancelled', 'The import was cancelled.');
    }
  } catch (error) {
    // Keep what was read and end the input as usual. Report the original error even if that fails too.
    await end().catch(() => {});
    if (!(error instanceof AfterlogError) || report.events === 0) throw error;
    throw new PartialRead(error, stored(), request.isDryRun);
  }
  await end(bookmark.advance({ source, complete: true }, true));
  return stored();
}

async function readContent(content: Bytes, request: ReadOptions, intake: Intake): Promise<FileReport> {
  const { formats = BUILT_IN, live } = request;
  // A live stream cannot wait for a line that shows a better format.
  const isEnough = (head: Buffer) =>
    formats.isEnough(head) || (live === true && formats.detect(head, false) !== undefined);
  const { head, ended, bytes } = await peek(content, isEnough);
  const nothing = { events: 0, skipped: 0, problems: [], archiveIds: [] };
  if (ended && head.toString().trim() === '') return { format: 'empty', ...nothing, notes: ['The file is empty.'] };
  const format = formats.detect(head, ended);
  if (!format) throw formats.unknownFormat(head);
  request.onDetected?.(format, () => formats.automatic.detect(head, ended));

  const spool = new Spool(bytes);
  try {
    const matcher = new ContentMatcher(head, intake);
    const { bookmark, isOlderCopy } = request.again ? matcher.fresh() : await matcher.match(spool.firstPass());
    if (isOlderCopy) return { format: format.name, ...nothing, notes: [NOTHING_NEW] };

    const wasRead = bookmark.progress !== undefined;
    const file = { spool, bookmark, options: request.options, metadata: { notes: new Set<string>() } };
    const batches = isLineFormat(format) ? lineBatches(format, file) : streamBatches(format, file);
    const report = await store(batches, format.name, file, request, intake);
    return wasRead && !report.events ? { ...report, notes: [NOTHING_NEW] } : report;
  } finally {
    await spool.dispose();
  }
}

/** Reads a file of any format to its end, and stores only the events that no earlier read stored. */
export async function readWhole(input: Bytes, request: ReadOptions, intake: Intake): Promise<FileReport> {
  const pieces = input[Symbol.asyncIterator]();
  let fileBytes = 0;
  async function* counted(): Bytes {
    for await (const piece of { [Symbol.asyncIterator]: () => pieces }) {
      fileBytes += piece.length;
      yield piece;
    }
  }
  const onCommitted: ReadOptions['onCommitted'] = (receipt, report) => {
    checkLineCounts(report, request.packedBytes ?? fileBytes);
    request.onCommitted?.(receipt, report);
  };
  try {
    return await readContent(unwrap(counted()), { ...request, onCommitted }, intake);
  } finally {
    // Close the file even if the read stopped early.
    await pieces.return?.();
  }
}
