import { BUNDLE_HEADER_BYTES, BUNDLE_MAGIC, CHANNELS, FORWARDER, LAYOUT, type Packet } from '../events/packet.js';

const LINK = { ipv4: 228, user: 147 };
const BLOCK = { section: 0x0a0d0d0a, interface: 1, packet: 6 };
const OPTION = { end: 0, comment: 1, flags: 2, timeUnit: 9 };
const NANOSECONDS = 9;
const DIRECTION_FLAG = { receive: 1, send: 2 };
const IP_HEADER_BYTES = 20;
const DATAGRAM_HEADER_BYTES = IP_HEADER_BYTES + 8;
const MAX_DATAGRAM_BYTES = 0xffff;

const endpoint = (address: string, port: number) => ({ address: Buffer.from(address.split('.').map(Number)), port });
const CLIENT = endpoint(FORWARDER.client, 65300);
const SERVER = endpoint(FORWARDER.server, 65301);
const EITHER = endpoint('127.0.0.1', 65302);
const ROUTES = { send: [CLIENT, SERVER], receive: [SERVER, CLIENT], unknown: [EITHER, EITHER] } as const;

function words(...values: number[]): Buffer {
  const bytes = Buffer.allocUnsafe(values.length * 4);
  for (const [index, value] of values.entries()) bytes.writeUInt32LE(value, index * 4);
  return bytes;
}

const pad = (bytes: Buffer) => [bytes, Buffer.alloc(-bytes.length & 3)];
const option = (code: number, value: Buffer) => [words(code + value.length * 0x10000), ...pad(value)];

function block(type: number, body: Buffer[]): Buffer {
  const length = body.reduce((sum, bytes) => sum + bytes.length, 12);
  return Buffer.concat([words(type, length), ...body, words(length)]);
}

function bundleHeader(packet: Packet, timestamp: number): Buffer {
  const header = Buffer.alloc(BUNDLE_HEADER_BYTES);
  BUNDLE_MAGIC.copy(header);
  header.writeBigUInt64LE(BigInt(timestamp), 16);
  header.writeUInt32LE(BUNDLE_HEADER_BYTES + packet.length, 24);
  header.writeUInt16LE(packet.channel ? CHANNELS.indexOf(packet.channel) + 1 : 0, 28);
  header.writeUInt16LE(1, 30);
  header.writeUInt8(1, 32);
  return header;
}

function datagramHeader(packet: Packet, payloadBytes: number): Buffer {
  const [from, to] = ROUTES[packet.direction ?? 'unknown'];
  const header = Buffer.concat(
    [Buffer.from('450000000000000040110000', 'hex'), from.address, to.address],
    DATAGRAM_HEADER_BYTES,
  );
  header.writeUInt16BE(DATAGRAM_HEADER_BYTES + payloadBytes, 2);
  let sum = 0;
  for (let at = 0; at < IP_HEADER_BYTES; at += 2) sum += header.readUInt16BE(at);
  header.writeUInt16BE(0xffff - (sum % 0xffff), 10);
  header.writeUInt16BE(from.port, 20);
  header.writeUInt16BE(to.port, 22);
  header.writeUInt16BE(8 + payloadBytes, 24);
  return header;
}

/**
 * Chooses a packet's link type and headers. Captured frames are unchanged. FFXIV packets are wrapped as the UDP
 * forwarder wraps them, which Wireshark's FFXIV dissector reads. Anything else gets the private-use link type.
 */
function framing(packet: Packet, timestamp: number): { linkType: number; headers: Buffer[] } {
  if (packet.linkType !== undefined && packet.linkType <= 0xffff) return { linkType: packet.linkType, headers: [] };
  const isSegment = packet.layout === LAYOUT.segment;
  const bundleBytes = packet.length + (isSegment ? BUNDLE_HEADER_BYTES : 0);
  const fits = DATAGRAM_HEADER_BYTES + bundleBytes <= MAX_DATAGRAM_BYTES;
  if (!fits || (!isSegment && packet.layout !== LAYOUT.bundle)) return { linkType: LINK.user, headers: [] };
  const datagram = datagramHeader(packet, bundleBytes);
  return { linkType: LINK.ipv4, headers: isSegment ? [datagram, bundleHeader(packet, timestamp)] : [datagram] };
}

/** Writes a pcapng file incrementally: call `header()` once, then `packet()` for each packet. */
export class PcapngWriter {
  readonly #interfaceOfLink = new Map<number, number>();

  header(): Buffer {
    const [byteOrderMagic, version, unknownLength] = [0x1a2b3c4d, 1, 0xffffffff];
    return block(BLOCK.section, [words(byteOrderMagic, version, unknownLength, unknownLength)]);
  }

  packet(packet: Packet, timestamp: number): Buffer {
    const unixMs = Math.max(0, Math.floor(timestamp));
    const { linkType, headers } = framing(packet, unixMs);
    const interfaceBlock = this.#newInterfaceBlock(linkType);
    const frame = Buffer.concat([...headers, packet.bytes]);
    const originalLength = Math.min(frame.length + packet.length - packet.bytes.length, 0x7fffffff);
    const nanos = BigInt.asUintN(64, BigInt(unixMs) * 1_000_000n + BigInt(packet.nanos ?? 0));
    const options = [
      ...(packet.direction ? option(OPTION.flags, words(DIRECTION_FLAG[packet.direction])) : []),
      ...(packet.note ? option(OPTION.comment, Buffer.from(packet.note)) : []),
    ];
    const record = block(BLOCK.packet, [
      words(this.#interfaceOfLink.get(linkType) ?? 0, Number(nanos >> 32n), Number(nanos & 0xffffffffn)),
      words(frame.length, originalLength),
      ...pad(frame),
      ...(options.length > 0 ? [...options, words(OPTION.end)] : []),
    ]);
    return interfaceBlock ? Buffer.concat([interfaceBlock, record]) : record;
  }

  /** The interface block for a link type, the first time that it occurs. */
  #newInterfaceBlock(linkType: number): Buffer | undefined {
    if (this.#interfaceOfLink.has(linkType)) return undefined;
    this.#interfaceOfLink.set(linkType, this.#interfaceOfLink.size);
    const timeUnit = option(OPTION.timeUnit, Buffer.of(NANOSECONDS));
    return block(BLOCK.interface, [words(linkType, 0), ...timeUnit, words(OPTION.end)]);
  }
}
