import type { EventInput } from '../../../events/event.js';
import { type Direction, MAX_NOTE_LENGTH } from '../../../events/packet.js';
import type { ByteInput, Parser } from '../../byte-input.js';
import { captureFormat } from '../capture-format.js';
import type { CaptureReport } from '../capture-report.js';
import { BYTE_ORDERS, type ByteOrder, MAX_RECORD_BYTES } from './byte-order.js';
import { FrameReader, type PcapFrame } from './frame-reader.js';

const BLOCK = { section: 0x0a0d0d0a, interface: 1, obsoletePacket: 2, simplePacket: 3, packet: 6 };
const READ_BLOCKS = new Set(Object.values(BLOCK));
const OPTION = { end: 0, comment: 1, flags: 2, timeUnit: 9, timeOffset: 14 };
const BYTE_ORDER_MAGIC = 0x1a2b3c4d;
const FLAG_DIRECTIONS: (Direction | undefined)[] = [undefined, 'receive', 'send'];
const MAX_INTERFACES = 65_536;

interface Interface {
  linkType: number;
  snapLength: number;
  ticksPerSecond: bigint;
  offsetSeconds: bigint;
}

const padded = (length: number) => Math.ceil(length / 4) * 4;

/** A pcapng section, which has its own byte order and interfaces. */
class Section {
  readonly order: ByteOrder;
  readonly #interfaces: Interface[] = [];

  constructor(order: ByteOrder) {
    this.order = order;
  }

  /** Returns false for a block that cannot be used. */
  addInterface(body: Buffer): boolean {
    if (body.length < 8 || this.#interfaces.length >= MAX_INTERFACES) return false;
    const options = this.#options(body, 8);
    const unit = options?.get(OPTION.timeUnit)?.[0] ?? 6;
    const offset = options?.get(OPTION.timeOffset);
    this.#interfaces.push({
      linkType: this.order.u16(body, 0),
      snapLength: this.order.u32(body, 4) || Number.POSITIVE_INFINITY,
      ticksPerSecond: (unit & 0x80 ? 2n : 10n) ** BigInt(unit & 0x7f),
      offsetSeconds: offset?.length === 8 ? this.order.i64(offset, 0) : 0n,
    });
    return true;
  }

  simpleFrame(body: Buffer): PcapFrame | undefined {
    const [source] = this.#interfaces;
    if (!source || body.length < 4) return undefined;
    const originalLength = this.order.u32(body, 0);
    const bytes = body.subarray(4, 4 + Math.min(originalLength, source.snapLength));
    return { bytes, originalLength, linkType: source.linkType };
  }

  frame(type: number, body: Buffer): PcapFrame | undefined {
    if (body.length < 20) return undefined;
    const { u16, u32 } = this.order;
    const source = this.#interfaces[type === BLOCK.obsoletePacket ? u16(body, 0) : u32(body, 0)];
    const length = u32(body, 12);
    if (!source || 20 + length > body.length) return undefined;
    const { ticksPerSecond, offsetSeconds, linkType } = source;
    const ticks = (BigInt(u32(body, 4)) << 32n) | BigInt(u32(body, 8));
    const options = this.#options(body, 20 + padded(length));
    const flags = options?.get(OPTION.flags);
    return {
      bytes: body.subarray(20, 20 + length),
      originalLength: u32(body, 16),
      linkType,
      time: {
        seconds: Number(ticks / ticksPerSecond + offsetSeconds),
        nanos: Number(((ticks % ticksPerSecond) * 1_000_000_000n) / ticksPerSecond),
      },
      direction: flags?.length === 4 ? FLAG_DIRECTIONS[u32(flags, 0) & 3] : undefined,
      comment: options?.get(OPTION.comment)?.toString().slice(0, MAX_NOTE_LENGTH),
    };
  }

  #options(body: Buffer, start: number): Map<number, Buffer> | undefined {
    if (start >= body.length) return undefined;
    const options = new Map<number, Buffer>();
    for (let at = start; at + 4 <= body.length && this.order.u16(body, at) !== OPTION.end; ) {
      const length = this.order.u16(body, at + 2);
      options.set(this.order.u16(body, at), body.subarray(at + 4, at + 4 + length));
      at += 4 + padded(length);
    }
    return options;
  }
}

function sectionOrder(head: Buffer): ByteOrder | undefined {
  if (head.length < 12 || head.readUInt32LE(0) !== BLOCK.section) return undefined;
  return BYTE_ORDERS.find(({ u32 }) => u32(head, 8) === BYTE_ORDER_MAGIC);
}

/** Reads one block. The body of an unused block type is skipped without buffering, so it may be any size. */
function* readBlock(input: ByteInput, { u32 }: ByteOrder): Parser<never, { type: number; body: Buffer }> {
  const header = yield* input.take(8);
  const type = u32(header, 0);
  const length = u32(header, 4);
  const wanted = READ_BLOCKS.has(type);
  if (length < 12 || (wanted && length > MAX_RECORD_BYTES)) throw input.malformed(`claims ${length} bytes`);
  const bodyLength = padded(length) - 12;
  if (!wanted) yield* input.skip(bodyLength);
  const body = yield* input.take(wanted ? bodyLength : 0);
  if (padded(u32(yield* input.take(4), 0)) !== padded(length)) throw input.malformed('does not end with its length');
  return { type, body };
}

function* parsePcapng(input: ByteInput, reader: FrameReader, report: CaptureReport): Parser<EventInput> {
  let section: Section | undefined;
  while (yield* input.nextRecord()) {
    const position = input.offset;
    const order = (yield* input.has(12)) ? sectionOrder(input.peek(12)) : sectionOrder(yield* input.take(12));
    if (order) section = new Section(order);
    if (!section) throw input.malformed('is not a pcapng section header');
    const { type, body } = yield* readBlock(input, section.order);
    if (type === BLOCK.interface && !section.addInterface(body))
      throw input.malformed('is not a valid interface block');
    if (type !== BLOCK.packet && type !== BLOCK.obsoletePacket && type !== BLOCK.simplePacket) continue;
    const frame = type === BLOCK.simplePacket ? section.simpleFrame(body) : section.frame(type, body);
    if (frame) yield* reader.packets(frame);
    else
      report.problem('The packet block is too short for its packet, or names no known interface.', `byte ${position}`);
  }
}

export const pcapng = captureFormat(
  'pcapng',
  (head) => sectionOrder(head) !== undefined,
  () => (input, context) => FrameReader.read(context, (reader) => parsePcapng(input, reader, context.report)),
);
