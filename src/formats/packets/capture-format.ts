import { messageOf } from '../../common/errors.js';
import { MiB } from '../../common/limits.js';
import type { EventInput } from '../../events/event.js';
import { type ByteInput, CutShort, Feed, type Parser } from '../byte-input.js';
import type { Decoded, DecodeOptions, StreamFormat } from '../format.js';
import { CaptureReport } from './capture-report.js';

const BATCH_EVENTS = 400;
const BATCH_BYTES = MiB;

export interface Reading {
  report: CaptureReport;
  options: DecodeOptions;
}

type Parse = (input: ByteInput, reading: Reading) => Parser<EventInput>;

/** Events that came before a failure are still handed on. */
function* batches(events: Iterable<EventInput>, report: CaptureReport): Generator<Decoded> {
  let batch: EventInput[] = [];
  let bytes = 0;
  try {
    for (const event of events) {
      batch.push(event);
      bytes += Number(event.data?.length);
      if (batch.length < BATCH_EVENTS && bytes < BATCH_BYTES) continue;
      const full = batch;
      batch = [];
      bytes = 0;
      yield report.batch(full);
    }
  } catch (error) {
    yield report.batch(batch);
    throw error;
  }
  if (batch.length > 0) yield report.batch(batch);
}

async function* decodeCapture(bytes: AsyncIterable<Buffer>, parse: Parse, reading: Reading): AsyncGenerator<Decoded> {
  const { report } = reading;
  const feed = new Feed((input) => parse(input, reading));
  const failures: unknown[] = [];
  try {
    for await (const piece of bytes) yield* batches(feed.push(piece), report);
  } catch (error) {
    failures.push(error);
  }
  try {
    for (const batch of batches(feed.end(), report)) yield { ...batch, forced: true };
  } catch (error) {
    failures.push(error);
  }
  const [failure] = failures;
  if (failure !== undefined) report.info.cut = messageOf(failure);
  if (failure instanceof CutShort) report.problem(failure.message, `after frame ${report.info.frames}`);
  yield report.lastBatch();
  if (failure !== undefined && !(failure instanceof CutShort)) throw failure;
}

/**
 * A format whose file is one capture: its packets, then what is known about the file, however the reading ended.
 * The parser is asked for only when a file needs it, so that its libraries do not slow every start.
 */
export function captureFormat(
  name: string,
  recognises: (head: Buffer) => boolean,
  parser: () => Parse | Promise<Parse>,
): StreamFormat {
  return {
    name,
    recognises,
    async *decode(bytes, options) {
      yield* decodeCapture(bytes, await parser(), { report: new CaptureReport(name), options });
    },
  };
}
