import { SocketAddress } from 'node:net';
import { LRUCache } from 'lru-cache';
import type { Direction } from '../../../events/packet.js';
import { linkPayload } from './link-layers.js';

export type TcpHeader = { sequence: number; flags: number };

/** The fields of a frame's link, IP and transport headers, as far as they were captured and are supported. */
export interface Dissection {
  payloadOffset: number;
  /** Where the IP header says the packet ends. This excludes padding, and may be past the captured bytes. */
  payloadEnd?: number;
  direction?: Direction;
  protocol?: string;
  from?: string;
  to?: string;
  /** Set if the frame is a fragment of an IP packet. */
  fragment?: 'first' | 'later';
  tcp?: TcpHeader;
}

const PROTOCOL = { tcp: 6, udp: 17, fragment: 44, authentication: 51 };
const IPV6_EXTENSIONS = new Set([0, 43, PROTOCOL.fragment, PROTOCOL.authentication, 60]);
const PROTOCOL_NAMES = new Map([
  [1, 'icmp'],
  [PROTOCOL.tcp, 'tcp'],
  [PROTOCOL.udp, 'udp'],
  [58, 'icmpv6'],
]);

/** Cached because shortening an IPv6 address takes longer than dissecting the rest of the frame. */
const shortIpv6 = new LRUCache<string, string>({
  max: 4096,
  memoMethod: (hex) => new SocketAddress({ address: hex.replace(/.{4}(?!$)/g, '$&:'), family: 'ipv6' }).address,
});

const ipv4Address = (frame: Buffer, at: number) => `${frame[at]}.${frame[at + 1]}.${frame[at + 2]}.${frame[at + 3]}`;
const ipv6Address = (frame: Buffer, at: number) => `[${shortIpv6.memo(frame.toString('hex', at, at + 16))}]`;

function readTransport(frame: Buffer, protocol: number, found: Dissection): void {
  const at = found.payloadOffset;
  found.protocol = PROTOCOL_NAMES.get(protocol) ?? `ip-${protocol}`;
  const isTcp = protocol === PROTOCOL.tcp;
  if ((!isTcp && protocol !== PROTOCOL.udp) || found.fragment === 'later' || at + 4 > frame.length) return;
  found.from += `:${frame.readUInt16BE(at)}`;
  found.to += `:${frame.readUInt16BE(at + 2)}`;
  found.payloadOffset += isTcp ? 20 : 8;
  if (!isTcp || at + 14 > frame.length) return;
  found.payloadOffset = at + Math.max(20, (frame.readUInt8(at + 12) >> 4) * 4);
  found.tcp = { sequence: frame.readUInt32BE(at + 4), flags: frame.readUInt8(at + 13) };
}

function readIpv4(frame: Buffer, found: Dissection): void {
  const at = found.payloadOffset;
  const headerBytes = (frame.readUInt8(at) & 15) * 4;
  if (headerBytes < 20 || at + 20 > frame.length) return;
  const totalBytes = frame.readUInt16BE(at + 2);
  const fragmentBits = frame.readUInt16BE(at + 6);
  // With TCP segmentation offload, outgoing packets are captured with a length of 0.
  if (totalBytes > 0) found.payloadEnd = at + totalBytes;
  if (fragmentBits & 0x3fff) found.fragment = fragmentBits & 0x1fff ? 'later' : 'first';
  found.from = ipv4Address(frame, at + 12);
  found.to = ipv4Address(frame, at + 16);
  found.payloadOffset += headerBytes;
  readTransport(frame, frame.readUInt8(at + 9), found);
}

function extensionBytes(type: number, lengthField: number): number {
  if (type === PROTOCOL.fragment) return 8;
  return type === PROTOCOL.authentication ? (lengthField + 2) * 4 : (lengthField + 1) * 8;
}

function readIpv6(frame: Buffer, found: Dissection): void {
  const start = found.payloadOffset;
  if (start + 40 > frame.length) return;
  const payloadBytes = frame.readUInt16BE(start + 4);
  if (payloadBytes > 0) found.payloadEnd = start + 40 + payloadBytes;
  found.from = ipv6Address(frame, start + 8);
  found.to = ipv6Address(frame, start + 24);
  let next = frame.readUInt8(start + 6);
  let at = start + 40;
  while (IPV6_EXTENSIONS.has(next) && at + 8 <= frame.length && found.fragment !== 'later') {
    if (next === PROTOCOL.fragment) found.fragment = frame.readUInt16BE(at + 2) >> 3 ? 'later' : 'first';
    const length = extensionBytes(next, frame.readUInt8(at + 1));
    next = frame.readUInt8(at);
    at += length;
  }
  found.payloadOffset = at;
  readTransport(frame, next, found);
}

/** Never throws. For a truncated or unknown frame, the payload starts after the last readable header. */
export function dissect(frame: Buffer, linkType: number): Dissection {
  const { offset, isIp, direction } = linkPayload(frame, linkType);
  const found: Dissection = { payloadOffset: offset, direction };
  if (!isIp) return found;
  const version = (frame[found.payloadOffset] ?? 0) >> 4;
  if (version === 4) readIpv4(frame, found);
  if (version === 6) readIpv6(frame, found);
  return found;
}

export const TCP_FLAG = { fin: 1, syn: 2, ack: 16 };

export const opensTcpStream = (frame: Buffer, linkType: number) =>
  ((dissect(frame, linkType).tcp?.flags ?? 0) & TCP_FLAG.syn) !== 0;
