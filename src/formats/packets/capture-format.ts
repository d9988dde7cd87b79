import { messageOf } from '../../common/errors.js';
import { MiB } from '../../common/limits.js';
import type { EventInput } from '../../events/event.js';
import { type ByteInput, type Parser, PushParser, TruncatedInput } from '../byte-input.js';
import type { DecodedEvents, DecodeOptions, StreamFormat } from '../format.js';
import type { Bytes } from '../peek.js';
import { CaptureReport } from './capture-report.js';

const BATCH_EVENTS = 400;
const BATCH_BYTES = MiB;

export interface CaptureContext {
  report: CaptureReport;
  options: DecodeOptions;
}

type Parse = (input: ByteInput, context: CaptureContext) => Parser<EventInput>;

/** Groups events into batches. If the parser throws, the events before the error are yielded first. */
function* batches(events: Iterable<EventInput>, report: CaptureReport): Generator<DecodedEvents> {
  let batch: EventInput[] = [];
  let bytes = 0;
  try {
    for (const event of events) {
      report.checkExpansion();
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

async function* decodeCapture(bytes: Bytes, parse: Parse, context: CaptureContext): AsyncIterable<DecodedEvents> {
  const { report } = context;
  const pushParser = new PushParser((input) => parse(input, context));
  const failures: unknown[] = [];
  try {
    for await (const piece of bytes) {
      report.bytesRead += piece.length;
      yield* batches(pushParser.push(piece), report);
    }
  } catch (error) {
    failures.push(error);
  }
  try {
    for (const batch of batches(pushParser.end(), report)) yield { ...batch, forced: true };
  } catch (error) {
    failures.push(error);
  }
  const [failure] = failures;
  if (failure !== undefined) report.info.cut = messageOf(failure);
  if (failure instanceof TruncatedInput) report.problem(failure.message, `after frame ${report.info.frames}`);
  yield report.lastBatch();
  if (failure !== undefined && !(failure instanceof TruncatedInput)) throw failure;
}

/**
 * Defines a capture file format. Decoding yields the packets and then the file's metadata, even after an error.
 * `loadParser` is called only when a file is decoded, so that a parser's libraries do not slow startup.
 */
export function captureFormat(
  name: string,
  recognises: (head: Buffer) => boolean,
  loadParser: () => Parse | Promise<Parse>,
): StreamFormat {
  return {
    name,
    recognises,
    async *decode(bytes, options) {
      yield* decodeCapture(bytes, await loadParser(), { report: new CaptureReport(name), options });
    },
  };
}
