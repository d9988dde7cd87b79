import type { Position, Receipt } from '../../events/commit/batch.js';
import { detectFormat, isEnoughToDetect, isLineFormat, unknownFormat } from '../../formats/detect.js';
import type { DecodeOptions } from '../../formats/format.js';
import { type Bytes, peek } from '../../formats/peek.js';
import { unwrap } from '../../formats/unwrap.js';
import type { Intake } from '../connector.js';
import type { Bookmark } from './bookmark.js';
import { linePortions, type Remarks, streamPortions } from './decoded-batches.js';
import { Recogniser } from './recognition.js';
import { type DecodedBatch, sendDecodedBatch } from './send-batch.js';
import { Spool } from './spool.js';

export interface WholeReading {
  options: DecodeOptions;
  /** The source of its events, given the name that an earlier import chose. */
  source(earlier: string | undefined): string;
  imported: boolean;
  /** The bytes arrive as things happen, so a pause is the source's silence. */
  live?: boolean;
  /** Stores it all again, even if it was read before. */
  again?: boolean;
  /** Called after each batch; may throw to stop. */
  onCommitted?(receipt: Receipt): void;
}

export interface FileReport {
  format: string;
  source?: string;
  /** Taken in by this reading, including those that throttling then merged. */
  events: number;
  skipped: number;
  /** The first few of those skipped, each with its position. */
  problems: string[];
  notes: string[];
  archiveIds: string[];
}

type Stored = Omit<FileReport, 'format' | 'notes'>;

const PROBLEMS_SHOWN = 20;
const NOTHING_NEW = 'This content was read before and holds nothing new.';

async function store(
  portions: AsyncIterable<DecodedBatch>,
  { bookmark, remarks }: { bookmark: Bookmark; remarks: Remarks },
  reading: WholeReading,
  intake: Intake,
): Promise<Stored> {
  const source = reading.source(bookmark.mark?.source);
  const header = { input: bookmark.key, source, imported: reading.imported };
  const report: Omit<Stored, 'archiveIds'> = { source, events: 0, skipped: 0, problems: [] };
  const archiveIds = new Set<string>();
  const end = async (position?: Position) => {
    const receipt = await intake.send({ ...header, events: [], last: true, about: remarks.about, position });
    for (const id of receipt.archiveIds) archiveIds.add(id);
  };

  try {
    for await (const portion of portions) {
      const position = bookmark.advance({ ...portion.progress, source, complete: false });
      const { receipt, problems } = await sendDecodedBatch(
        intake,
        { ...header, position, draining: !reading.live },
        portion,
      );
      report.events += receipt.stored + receipt.throttled;
      report.skipped += problems.length;
      report.problems.push(...problems.slice(0, PROBLEMS_SHOWN - report.problems.length));
      for (const id of receipt.archiveIds) archiveIds.add(id);
      reading.onCommitted?.(receipt);
    }
  } catch (error) {
    // What was read stays, and is closed like any input that has ended. The first error is the one to tell.
    await end().catch(() => {});
    throw error;
  }
  await end(bookmark.advance({ source, complete: true }, true));
  return { ...report, archiveIds: [...archiveIds] };
}

async function readContent(content: Bytes, reading: WholeReading, intake: Intake): Promise<FileReport> {
  const { head, ended, bytes } = await peek(content, isEnoughToDetect);
  const nothing = { events: 0, skipped: 0, problems: [], archiveIds: [] };
  if (ended && head.toString().trim() === '') return { format: 'empty', ...nothing, notes: ['The file is empty.'] };
  const format = detectFormat(head, ended);
  if (!format) throw unknownFormat();

  const spool = new Spool(bytes);
  try {
    const recogniser = new Recogniser(head, intake);
    const { bookmark, outgrown } = reading.again
      ? recogniser.fresh()
      : await recogniser.recognise(spool.firstReading());
    if (outgrown) return { format: format.name, ...nothing, notes: [NOTHING_NEW] };

    const wasRead = bookmark.mark !== undefined;
    const file = { spool, bookmark, options: reading.options, remarks: { notes: new Set<string>() } };
    const portions = isLineFormat(format) ? linePortions(format, file) : streamPortions(format, file);
    const report = await store(portions, file, reading, intake);
    return {
      format: format.name,
      ...report,
      notes: wasRead && !report.events ? [NOTHING_NEW] : [...file.remarks.notes],
    };
  } finally {
    await spool.dispose();
  }
}

/** Reads a file of any format to its end, storing only what no earlier reading has stored. */
export async function readWhole(input: Bytes, reading: WholeReading, intake: Intake): Promise<FileReport> {
  const pieces = input[Symbol.asyncIterator]();
  try {
    return await readContent(unwrap({ [Symbol.asyncIterator]: () => pieces }), reading, intake);
  } finally {
    // A reading that stops early would leave the file open.
    await pieces.return?.();
  }
}
