import type { Parts } from '../parts.js';
import { Layouts } from './layouts.js';
import { Opcodes } from './opcodes.js';

/** What gives packets their meaning: names for opcodes, and layouts for payloads. */
export class PacketCatalog {
  readonly opcodes: Opcodes;
  readonly layouts: Layouts;

  constructor(parts: Parts) {
    this.opcodes = new Opcodes(parts);
    this.layouts = new Layouts(parts.configuration);
  }
}
