import { AfterlogError } from '../../events/errors.js';
import type { Parts } from '../parts.js';
import type { PacketCatalog } from './packet-catalog.js';

export class Captures {
  constructor(
    readonly parts: Parts,
    readonly packetCatalog: PacketCatalog,
  ) {}

  export(id: string): AsyncIterable<Uint8Array> {
    throw new AfterlogError('not_found', `There is no capture ${id}.`);
  }
}
