import { inflateSync } from 'node:zlib';
import { MiB } from '../../../common/limits.js';
import { BUNDLE_HEADER_BYTES, BUNDLE_MAGIC, SEGMENT_HEADER_BYTES } from '../../../events/packet.js';

/** Applies both before and after inflating. Real bundles are far smaller. */
const MAX_BUNDLE_BYTES = MiB;
const ZERO_PREFIX = Buffer.alloc(BUNDLE_MAGIC.length);
const COMPRESSION = { none: 0, zlib: 1, oodle: 2 };

const startsWith = (bytes: Buffer, prefix: Buffer) => prefix.compare(bytes, 0, prefix.length) === 0;

/** The size of the bundle that starts here, if one does. */
export function bundleSize(bytes: Buffer): number | undefined {
  if (bytes.length < BUNDLE_HEADER_BYTES) return undefined;
  const size = bytes.readUInt32LE(24);
  if (size < BUNDLE_HEADER_BYTES || size > MAX_BUNDLE_BYTES || bytes.readUInt8(33) > COMPRESSION.oodle)
    return undefined;
  return startsWith(bytes, BUNDLE_MAGIC) || startsWith(bytes, ZERO_PREFIX) ? size : undefined;
}

/** Returns undefined for an implausible time. Keep-alives carry 0, and some capture tools write a counter. */
export function validTime(unixMs: number): number | undefined {
  return unixMs >= Date.UTC(2010, 0) && unixMs < Date.UTC(2200, 0) ? unixMs : undefined;
}

export const bundleTime = (bundle: Buffer) => validTime(bundle.readUInt32LE(16) + bundle.readUInt32LE(20) * 2 ** 32);

export interface BundleBody {
  segments: Buffer[];
  /** Why the body, or what follows `segments` in it, cannot be read. */
  opaque?: 'oodle' | 'damaged';
}

/** Splits a body by segment sizes, ignoring the header's segment count, which the UDP forwarder leaves at 0. */
function splitSegments(body: Buffer): BundleBody {
  const segments: Buffer[] = [];
  let at = 0;
  while (at + SEGMENT_HEADER_BYTES <= body.length) {
    const size = body.readUInt32LE(at);
    if (size < SEGMENT_HEADER_BYTES || at + size > body.length) break;
    segments.push(body.subarray(at, at + size));
    at += size;
  }
  return at === body.length ? { segments } : { segments, opaque: 'damaged' };
}

export function openBundle(bundle: Buffer): BundleBody {
  const body = bundle.subarray(BUNDLE_HEADER_BYTES);
  const compression = bundle.readUInt8(33);
  const plain = splitSegments(body);
  // A proxy may write a decompressed body under a header that still says it is compressed.
  if (compression === COMPRESSION.none || !plain.opaque) return plain;
  if (compression === COMPRESSION.oodle) return { segments: [], opaque: 'oodle' };
  try {
    return splitSegments(inflateSync(body, { maxOutputLength: MAX_BUNDLE_BYTES }));
  } catch {
    return { segments: [], opaque: 'damaged' };
  }
}

/** Other data also starts with zeros, so a bundle without the magic counts only if it is whole and has segments. */
export function containsBundle(bytes: Buffer): boolean {
  if (bytes.includes(BUNDLE_MAGIC)) return true;
  const size = bundleSize(bytes);
  if (size === undefined || size > bytes.length) return false;
  const { segments, opaque } = openBundle(bytes.subarray(0, size));
  return !opaque && segments.length > 0;
}
