import { KiB } from '../../common/limits.js';
import type { StreamFormat } from '../format.js';
import { captureFormat } from './capture-format.js';
import { firstEntryName } from './chronofoil/zip.js';
import { bundleStream } from './ffxiv/bundle-stream.js';
import { pcap } from './pcap/pcap.js';
import { pcapng } from './pcap/pcapng.js';

const chronofoil = captureFormat(
  'chronofoil',
  (head) => ['VersionInfo', 'CaptureInfo', 'Data'].includes(firstEntryName(head) ?? ''),
  async () => (await import('./chronofoil/reader.js')).parseChronofoil,
);

const ffxivmon = captureFormat(
  'ffxivmon',
  (head) => /^\s*(<[?!][^>]*>\s*)*<Capture[\s>]/.test(head.toString('utf8', 0, 4 * KiB)),
  async () => (await import('./ffxivmon.js')).parseXml,
);

/** `bundleStream` must be last: it matches a bundle anywhere in the head, and the other formats contain bundles. */
export const PACKET_FORMATS: StreamFormat[] = [pcap, pcapng, chronofoil, ffxivmon, bundleStream];
