import type { StreamFormat } from '../format.js';
import { chronofoil } from './chronofoil/chronofoil.js';
import { bundleStream } from './ffxiv/bundle-stream.js';
import { ffxivmon } from './ffxivmon/ffxivmon.js';
import { pcap } from './pcap/pcap.js';
import { pcapng } from './pcap/pcapng.js';

/** The bundle stream is last, as it accepts a bundle anywhere in the head and the others hold bundles too. */
export const PACKET_FORMATS: StreamFormat[] = [pcap, pcapng, chronofoil, ffxivmon, bundleStream];
