// Finds the IP packet in a frame. The link types are those of https://www.tcpdump.org/linktypes.html.
import type { Direction } from '../../../events/packet.js';

/** `offset` is the end of the last header that could be read, and `isIp` says whether an IP packet may follow. */
export type LinkPayload = { offset: number; isIp: boolean; direction?: Direction };

/** Reads the link header at `at`. It may throw a RangeError if the frame ends inside the header. */
type Link = (frame: Buffer, at: number) => LinkPayload;

const IP_ETHER_TYPES = new Set([0x0800, 0x86dd]);
const VLAN_TAGS = new Set([0x8100, 0x88a8, 0x9100]);
const PPPOE_SESSION = 0x8864;
const MPLS = 0x8847;
/** Up to here an EtherType is a length, and an LLC header follows. */
const MAX_ETHERNET_LENGTH = 1500;
const SNAP = 0xaaaa03;
const IP_PPP_PROTOCOLS = new Set([0x21, 0x57]);
const COOKED_OUTGOING = 4;
const NFLOG_PAYLOAD = 9;
const RADIOTAP = { hasTime: 1, hasFlags: 2, hasMore: 2 ** 31, isPadded: 0x20 };
const WIFI = { typeMask: 0x0c, data: 0x08, hasQos: 0x80, bothWays: 3, encrypted: 0x40, hasHtControl: 0x80 };

const other = (offset: number): LinkPayload => ({ offset, isIp: false });
const roundUp = (bytes: number, multiple: number) => Math.ceil(bytes / multiple) * multiple;
const after =
  (headerBytes: number): Link =>
  (_, at) => ({ offset: at + headerBytes, isIp: true });

/** The address and control bytes may be left out, and so may the protocol's leading zero. */
const ppp: Link = (frame, start) => {
  const at = frame.readUInt16BE(start) === 0xff03 ? start + 2 : start;
  const width = frame.readUInt8(at) & 1 ? 1 : 2;
  return { offset: at + width, isIp: IP_PPP_PROTOCOLS.has(frame.readUIntBE(at, width)) };
};

const llc: Link = (frame, at) =>
  frame.readUIntBE(at, 3) === SNAP ? byEtherType(frame, frame.readUInt16BE(at + 6), at + 8) : other(at);

function byEtherType(frame: Buffer, first: number, start: number): LinkPayload {
  let [type, at] = [first, start];
  for (; VLAN_TAGS.has(type) && at + 4 <= frame.length; at += 4) type = frame.readUInt16BE(at + 2);
  if (type === PPPOE_SESSION) return ppp(frame, at + 6);
  if (type !== MPLS) return { offset: at, isIp: IP_ETHER_TYPES.has(type) };
  while (!(frame.readUInt8(at + 2) & 1)) at += 4;
  return { offset: at + 4, isIp: true };
}

const ethernet: Link = (frame, at) => {
  const type = frame.readUInt16BE(at + 12);
  const hasLlc = type <= MAX_ETHERNET_LENGTH && frame.length >= at + 22;
  return hasLlc ? llc(frame, at + 14) : byEtherType(frame, type, at + 14);
};

const cooked =
  (headerBytes: number, etherTypeAt: number, packetTypeAt: number): Link =>
  (frame, at) => ({
    ...byEtherType(frame, frame.readUInt16BE(at + etherTypeAt), at + headerBytes),
    direction: frame.readUInt8(at + packetTypeAt) === COOKED_OUTGOING ? 'send' : 'receive',
  });

function wifi(frame: Buffer, at: number, alignment = 1): LinkPayload {
  const [kind, flags] = [frame.readUInt8(at), frame.readUInt8(at + 1)];
  if ((kind & WIFI.typeMask) !== WIFI.data) return other(at);
  const qosBytes = kind & WIFI.hasQos ? (flags & WIFI.hasHtControl ? 6 : 2) : 0;
  const end = at + roundUp(24 + ((flags & WIFI.bothWays) === WIFI.bothWays ? 6 : 0) + qosBytes, alignment);
  const plain = llc(frame, end);
  // A driver that decrypts may leave the flag set, with or without the cipher's 8-byte header.
  return !plain.isIp && flags & WIFI.encrypted && frame.length >= end + 16 ? llc(frame, end + 8) : plain;
}

const radiotap: Link = (frame, at) => {
  const present = frame.readUInt32LE(at + 4);
  let field = 8;
  while (frame.readUInt32LE(at + field - 4) >= RADIOTAP.hasMore) field += 4;
  if (present & RADIOTAP.hasTime) field = roundUp(field, 8) + 8;
  const isPadded = present & RADIOTAP.hasFlags && frame.readUInt8(at + field) & RADIOTAP.isPadded;
  return wifi(frame, at + frame.readUInt16LE(at + 2), isPadded ? 4 : 1);
};

/** Its attributes have the byte order of the machine that wrote them, and a type is below 256. */
const nflog: Link = (frame, start) => {
  const read = frame.readUInt8(start + 7) === 0 ? 'readUInt16LE' : 'readUInt16BE';
  let at = start + 4;
  while (frame[read](at + 2) !== NFLOG_PAYLOAD) at += Math.max(4, roundUp(frame[read](at), 4));
  return { offset: at + 4, isIp: true };
};

/** A header that names the link type of what follows it. */
const wrapped = (frame: Buffer, linkType: number, at: number) => INNER_LINKS.get(linkType)?.(frame, at) ?? other(at);
const pktap: Link = (frame, at) => wrapped(frame, frame.readUInt32LE(at + 8), at + frame.readUInt32LE(at));

const INNER_LINKS = new Map<number, Link>([
  // Loopback, on Windows, macOS and the BSDs.
  [0, after(4)],
  [108, after(4)],
  [1, ethernet],
  // Raw IP, as on VPNs and phones. Systems differ in its number.
  ...[12, 14, 101, 228, 229].map((type): [number, Link] => [type, after(0)]),
  [9, ppp],
  [50, ppp],
  [51, (frame, at) => ppp(frame, at + 6)],
  [204, (frame, at) => ({ ...ppp(frame, at + 1), direction: frame.readUInt8(at) ? 'send' : 'receive' })],
  [113, cooked(16, 14, 1)],
  [276, cooked(20, 0, 10)],
  [105, wifi],
  [127, radiotap],
  // Wi-Fi behind a Prism or an AVS header.
  [119, (frame, at) => wifi(frame, at + frame.readUInt32LE(at + 4))],
  [163, (frame, at) => wifi(frame, at + frame.readUInt32BE(at + 4))],
  // The logs of two firewalls, pf and netfilter.
  [117, (frame, at) => ({ offset: at + roundUp(frame.readUInt8(at), 4), isIp: true })],
  [239, nflog],
]);

const LINKS = new Map<number, Link>([
  ...INNER_LINKS,
  // macOS writes PKTAP with a number that is meant for private use.
  [149, pktap],
  [258, pktap],
  // PPI.
  [192, (frame, at) => wrapped(frame, frame.readUInt32LE(at + 4), at + frame.readUInt16LE(at + 2))],
]);

export const isKnownLink = (linkType: number) => LINKS.has(linkType);

/** A frame of an unknown link, or one that ends inside its link's headers, is all payload. */
export function linkPayload(frame: Buffer, linkType: number): LinkPayload {
  try {
    const found = LINKS.get(linkType)?.(frame, 0);
    return found && found.offset <= frame.length ? found : other(0);
  } catch (error) {
    if (error instanceof RangeError) return other(0);
    throw error;
  }
}
