import type { Parts } from '../parts.js';

export class PacketCatalog {
  constructor(readonly parts: Parts) {}
}
