import type { Parts } from '../parts.js';
import type { PacketCatalog } from './packet-catalog.js';

export class CaptureControl {
  constructor(
    readonly parts: Parts,
    readonly packetCatalog: PacketCatalog,
  ) {}
}
