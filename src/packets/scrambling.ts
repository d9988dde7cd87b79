import { LAYOUT, type Packet } from '../events/packet.js';

/** Patch 7.2 began to scramble chosen fields of some messages from the zone server. */
const SCRAMBLED_SINCE = Date.UTC(2025, 2, 1);
const GAME_LAYOUTS = new Set<string>([LAYOUT.segment, LAYOUT.received]);

export const SCRAMBLING_NOTE =
  'Since patch 7.2 the game scrambles some fields of spawns, action effects, status lists, casts, actor control, party, ' +
  'gear and examine. This source is not known to undo that, so such fields may read as wrong numbers.';

/** Decides from the packet's origin and time, not its opcode name, which may come from another patch's table. */
export function mayBeScrambled(packet: Packet, timestamp: number): boolean {
  const { layout, opcode, direction, channel = 'zone', unscrambled, untimed } = packet;
  const fromZoneServer = GAME_LAYOUTS.has(layout) && opcode !== undefined && direction !== 'send' && channel === 'zone';
  return fromZoneServer && !unscrambled && (untimed === true || timestamp >= SCRAMBLED_SINCE);
}
