import type { EventInput } from '../../../events/event.js';
import type { ByteInput, Parser } from '../../byte-input.js';
import { captureFormat } from '../capture-format.js';
import { BYTE_ORDERS, MAX_RECORD_BYTES } from './byte-order.js';
import { FrameReader } from './frame-reader.js';

const NANOS_PER_TICK = new Map([
  [0xa1b2c3d4, 1000],
  [0xa1b23c4d, 1],
]);

const orderOf = (head: Buffer) => BYTE_ORDERS.find(({ u32 }) => head.length >= 4 && NANOS_PER_TICK.has(u32(head, 0)));

function* parsePcap(input: ByteInput, reader: FrameReader): Parser<EventInput> {
  const fileHeader = yield* input.take(24);
  const order = orderOf(fileHeader);
  if (!order) throw input.malformed('is not a pcap header');
  const { u32 } = order;
  const nanosPerTick = NANOS_PER_TICK.get(u32(fileHeader, 0)) ?? 1;
  // The upper 16 bits describe frame checksums, not the link type.
  const linkType = u32(fileHeader, 20) & 0xffff;
  while (yield* input.nextRecord()) {
    const header = yield* input.take(16);
    const length = u32(header, 8);
    if (length > MAX_RECORD_BYTES) throw input.malformed(`claims ${length} bytes`);
    const nanos = u32(header, 4) * nanosPerTick;
    const time = { seconds: u32(header, 0) + Math.floor(nanos / 1e9), nanos: nanos % 1e9 };
    yield* reader.packets({ bytes: yield* input.take(length), originalLength: u32(header, 12), linkType, time });
  }
}

export const pcap = captureFormat(
  'pcap',
  (head) => orderOf(head) !== undefined,
  () => (input, context) => FrameReader.read(context, (reader) => parsePcap(input, reader)),
);
