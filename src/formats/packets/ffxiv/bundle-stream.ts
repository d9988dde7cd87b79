import type { EventInput } from '../../../events/event.js';
import { BUNDLE_HEADER_BYTES, BUNDLE_MAGIC } from '../../../events/packet.js';
import type { StreamSlice } from '../../../packets/reassembler.js';
import { type ByteInput, type Parser, TruncatedInput } from '../../byte-input.js';
import { type CaptureContext, captureFormat } from '../capture-format.js';
import type { CaptureReport } from '../capture-report.js';
import { bundleSize, bundleTime, containsBundle } from './bundle.js';
import { GameConnection } from './connection.js';

/** Skips to the next bundle magic. An all-zero prefix is not accepted here, because payloads are full of zeros. */
function* skipToMagic(input: ByteInput, onUnread: (slice: StreamSlice) => void): Parser<never> {
  for (let length = 1; length > 0; ) {
    onUnread({ offset: input.offset, bytes: yield* input.take(length) });
    if (!(yield* input.has(BUNDLE_MAGIC.length))) return;
    const ahead = input.peek();
    const found = ahead.indexOf(BUNDLE_MAGIC);
    length = found >= 0 ? found : ahead.length - BUNDLE_MAGIC.length + 1;
  }
}

/** Splits a byte stream into bundles. Returns the trailing bytes that do not form a whole bundle. */
export function* splitBundles<Output>(
  input: ByteInput,
  onBundle: (bundle: Buffer) => Iterable<Output>,
  onUnread: (slice: StreamSlice) => void,
): Parser<Output, StreamSlice> {
  while (yield* input.has(BUNDLE_HEADER_BYTES)) {
    const size = bundleSize(input.peek(BUNDLE_HEADER_BYTES));
    if (size === undefined) yield* skipToMagic(input, onUnread);
    else if (yield* input.has(size)) yield* onBundle(yield* input.take(size));
    else break;
  }
  return { offset: input.offset, bytes: input.peek() };
}

export function reportUnread(report: CaptureReport, { bytes }: StreamSlice): void {
  if (bytes.length === 0) return;
  report.count('unreadBytes', bytes.length);
  report.note('Some bytes of a game stream are not in a complete bundle, and were not kept.');
}

function* parseBundles(input: ByteInput, context: CaptureContext): Parser<EventInput> {
  const { report } = context;
  const connection = new GameConnection(context);
  const rest = yield* splitBundles(
    input,
    (bundle) => connection.packets(bundle, { frame: report.frame(bundle.length, bundle.length, bundleTime(bundle)) }),
    (slice) => reportUnread(report, slice),
  );
  if (rest.bytes.length === 0) return;
  reportUnread(report, rest);
  const end = rest.offset + rest.bytes.length;
  throw new TruncatedInput(`The input ends at byte ${end}, inside the bundle that starts at byte ${rest.offset}.`);
}

/** A raw dump of one direction of a game connection. */
export const bundleStream = captureFormat('ffxiv-bundles', containsBundle, () => parseBundles);
