// Writers of every capture format, for fixtures. They share no code with the readers.
import { crc32, deflateRawSync, deflateSync } from 'node:zlib';

export const T0 = Date.UTC(2024, 4, 1, 12);
export const CLIENT = '192.168.0.9:40100';
export const SERVER = '203.0.113.7:55021';

const number = (width, big) => (value) => {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)));
  return big ? bytes.subarray(0, width).reverse() : bytes.subarray(0, width);
};
export const [u8, u16, u32, u64] = [1, 2, 4, 8].map((width) => number(width, false));
export const [be16, be32, be64] = [2, 4, 8].map((width) => number(width, true));
export const zeros = (length) => Buffer.alloc(length);
export const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
export const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

export function segment(type, body, { source = 0x10203040, target = 0x10a0b0c0 } = {}) {
  return join(u32(16 + body.length), u32(source), u32(target), u16(type), u16(0), body);
}

export const ipc = (opcode, payload = zeros(8), { type = 3, marker = 0x14, ...actors } = {}) =>
  segment(type, join(u16(marker), u16(opcode), zeros(12), payload), actors);

export function bundle(segments, { time = T0, compression = 0, magic = true, count = segments.length, body } = {}) {
  const stored = body ?? (compression === 1 ? deflateSync(join(...segments)) : join(...segments));
  const prefix = magic ? hex('5252A041FF5D46E27F2A644D7B99C475') : zeros(16);
  const sizes = join(u32(40 + stored.length), u16(0), u16(count));
  return join(prefix, u64(time), sizes, u8(Number(magic)), u8(compression), zeros(6), stored);
}

const port = (end) => be16(Number(end.split(':').at(-1)));
const address = (end) => end.split(':')[0].split('.').map(Number);

export const ipv4 = (protocol, from, to, body, fragment = 0) =>
  join(
    hex('4500'),
    be16(20 + body.length),
    zeros(2),
    be16(fragment),
    [64, protocol, 0, 0],
    address(from),
    address(to),
    body,
  );

export const udpHeader = (from, to, payload) => join(port(from), port(to), be16(8 + payload.length), zeros(2), payload);
export const udp = (from, to, payload) => ipv4(17, from, to, udpHeader(from, to, payload));

export const FLAGS = { syn: 2, synAck: 18, ack: 16, fin: 17 };
export const tcp = (from, to, sequence, payload, flags = FLAGS.ack) =>
  ipv4(6, from, to, join(port(from), port(to), be32(sequence), zeros(4), [0x50, flags], be16(512), zeros(4), payload));

/** A stream as TCP packets of `size` bytes each. */
export const tcpPackets = (stream, size, { from = SERVER, to = CLIENT, sequence = 1000 } = {}) =>
  Array.from({ length: Math.ceil(stream.length / size) }, (_, index) =>
    tcp(from, to, sequence + index * size, stream.subarray(index * size, (index + 1) * size)),
  );

export const ethernet = (packet, types = '0800') => join(hex('020000000001 020000000002'), hex(types), packet);

export function pcapRecord(frame, timeMs, { big = false, nanos = false, snap = frame.length } = {}) {
  const word = big ? be32 : u32;
  const kept = frame.subarray(0, snap);
  const fraction = (timeMs % 1000) * (nanos ? 1e6 : 1e3) + 7;
  return join(word(Math.floor(timeMs / 1000)), word(fraction), word(kept.length), word(frame.length), kept);
}

export function pcapFile(frames, { linkType = 101, stepMs = 10, ...options } = {}) {
  const [half, word] = options.big ? [be16, be32] : [u16, u32];
  const magic = word(options.nanos ? 0xa1b23c4d : 0xa1b2c3d4);
  const header = join(magic, half(2), half(4), zeros(8), word(262144), word(linkType));
  return Buffer.concat([header, ...frames.map((frame, index) => pcapRecord(frame, T0 + index * stepMs, options))]);
}

export function pcapngBlocks(big = false) {
  const [half, word, long] = big ? [be16, be32, be64] : [u16, u32, u64];
  const pad = (bytes) => join(bytes, zeros(-bytes.length & 3));
  const option = (code, value) => join(half(code), half(value.length), pad(Buffer.from(value)));
  const block = (type, ...body) => {
    const length = word(12 + pad(join(...body)).length);
    return join(word(type), length, pad(join(...body)), length);
  };
  return {
    block,
    option,
    section: () => block(0x0a0d0d0a, word(0x1a2b3c4d), half(1), half(0), long(-1)),
    device: (linkType, { unit = 6, offset = 0, snap = 0 } = {}) =>
      block(1, half(linkType), half(0), word(snap), option(9, [unit]), option(14, long(offset)), zeros(4)),
    packet: (device, ticks, frame, ...options) => {
      const time = join(word(BigInt(ticks) >> 32n), word(ticks));
      return block(6, word(device), time, word(frame.length), word(frame.length), pad(frame), ...options);
    },
    simple: (frame, originalLength = frame.length) => block(3, word(originalLength), frame),
  };
}

export function pcapngFile(frames, big = false) {
  const { section, device, packet } = pcapngBlocks(big);
  return join(section(), device(101), ...frames.map((frame, index) => packet(0, (T0 + index * 10) * 1000, frame)));
}

const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
const delimited = (bytes) => join(varint(bytes.length), bytes);
const field = (id, value) =>
  typeof value === 'number' ? join([id * 8], varint(value)) : join([id * 8 + 2], delimited(Buffer.from(value)));

/** A zstd frame of uncompressed blocks. */
export const zstdBlocks = (blocks) =>
  join(
    hex('28B52FFD0038'),
    ...blocks.map((block, index) =>
      join(u32(block.length * 8 + Number(index === blocks.length - 1)).subarray(0, 3), block),
    ),
  );

function zipEntry(name, content, { deflate = false, piped = false }) {
  const stored = deflate ? deflateRawSync(content) : content;
  const sizes = join(u32(crc32(content)), u32(stored.length), u32(content.length));
  const header = join(
    'PK\x03\x04',
    u16(20),
    u16(piped ? 8 : 0),
    u16(deflate ? 8 : 0),
    zeros(4),
    piped ? zeros(12) : sizes,
  );
  return join(header, u16(name.length), u16(0), name, stored, piped ? join('PK\x07\x08', sizes) : '');
}

/** `frames` are `{bytes, channel, direction}`. The ZIP's directory is only begun, as no reader here needs it. */
export function cfcapFile(frames, { writer = 'Chronofoil', compress = zstdBlocks, ...zip } = {}) {
  const messages = frames.map(({ bytes, channel = 1, direction = 1 }) =>
    delimited(join(field(1, join(field(1, channel), field(2, direction))), field(2, bytes))),
  );
  return join(
    zipEntry('VersionInfo', delimited(join(field(6, '2024.04.23'), field(7, writer), field(8, '1.2'))), zip),
    zipEntry('CaptureInfo', delimited(join(field(1, 'a-capture'), field(2, field(1, T0 / 1000 - 60)))), zip),
    zipEntry('Data', compress(messages), zip),
    'PK\x01\x02',
    zeros(42),
  );
}

/** `entries` are objects of element names and their text. */
export function ffxivmonFile(entries) {
  const elements = (entry) => Object.entries(entry).map(([name, text]) => `<${name}>${text}</${name}>`);
  const packets = entries.map((entry) => `<PacketEntry>${elements(entry).join('')}</PacketEntry>\n`);
  return Buffer.from(
    `<?xml version="1.0" encoding="utf-16"?>\n<Capture><Packets>\n${packets.join('')}</Packets></Capture>`,
  );
}
