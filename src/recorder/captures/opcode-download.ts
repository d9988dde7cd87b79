import type { Parts } from '../parts.js';
import type { PacketCatalog } from './packet-catalog.js';

export class OpcodeDownload {
  constructor(
    readonly parts: Parts,
    readonly packetCatalog: PacketCatalog,
  ) {}
}
