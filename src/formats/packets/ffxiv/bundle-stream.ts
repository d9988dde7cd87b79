import type { EventInput } from '../../../events/event.js';
import { BUNDLE_HEADER_BYTES, BUNDLE_MAGIC } from '../../../events/packet.js';
import { type ByteInput, CutShort, type Parser } from '../../byte-input.js';
import { captureFormat, type Reading } from '../capture-format.js';
import type { CaptureReport } from '../capture-report.js';
import { bundleSize, bundleTime, holdsBundle } from './bundle.js';
import { GameConnection } from './connection.js';

/** Bytes at their place in a stream. */
export interface Piece {
  offset: number;
  bytes: Buffer;
}

/** Takes bytes up to the next magic, and never stops at zeros: payloads are full of them. */
function* skipToMagic(input: ByteInput, onUnread: (piece: Piece) => void): Parser<never> {
  for (let length = 1; length > 0; ) {
    onUnread({ offset: input.offset, bytes: yield* input.take(length) });
    if (!(yield* input.has(BUNDLE_MAGIC.length))) return;
    const ahead = input.peek();
    const found = ahead.indexOf(BUNDLE_MAGIC);
    length = found >= 0 ? found : ahead.length - BUNDLE_MAGIC.length + 1;
  }
}

/** Cuts a byte stream into bundles. Returns the bytes at its end that are no whole bundle. */
export function* splitBundles<Output>(
  input: ByteInput,
  onBundle: (bundle: Buffer) => Iterable<Output>,
  onUnread: (piece: Piece) => void,
): Parser<Output, Piece> {
  while (yield* input.has(BUNDLE_HEADER_BYTES)) {
    const size = bundleSize(input.peek(BUNDLE_HEADER_BYTES));
    if (size === undefined) yield* skipToMagic(input, onUnread);
    else if (yield* input.has(size)) yield* onBundle(yield* input.take(size));
    else break;
  }
  return { offset: input.offset, bytes: input.peek() };
}

export function reportUnread(report: CaptureReport, { bytes }: Piece): void {
  if (bytes.length === 0) return;
  report.count('unreadBytes', bytes.length);
  report.note('Some bytes of a game stream are part of no whole bundle, and were not kept.');
}

function* parseBundles(input: ByteInput, reading: Reading): Parser<EventInput> {
  const { report } = reading;
  const connection = new GameConnection(reading);
  const rest = yield* splitBundles(
    input,
    (bundle) => connection.packets(bundle, { frame: report.frame(bundle.length, bundle.length, bundleTime(bundle)) }),
    (piece) => reportUnread(report, piece),
  );
  if (rest.bytes.length === 0) return;
  reportUnread(report, rest);
  const end = rest.offset + rest.bytes.length;
  throw new CutShort(`The input ends at byte ${end}, inside the bundle that starts at byte ${rest.offset}.`);
}

/** One direction of a connection, saved as it is. */
export const bundleStream = captureFormat('ffxiv-bundles', holdsBundle, () => parseBundles);
