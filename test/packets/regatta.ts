// docs/examples/regatta.pcap and regatta.ndjson: the traffic and the events of a made-up sailing game.
import { CLIENT, ethernet, join, pcapFile, pcapRecord, T0, tcp, u16, u32, zeros } from './build.js';
import { GAME, seeded } from './protocols.js';

const TICK_MS = 250;
const COLLISION_TICKS = [13, 41, 58, 97, 120, 163, 191];

const message = (opcode, ...body) => join(u16(4 + join(...body).length), u16(opcode), ...body);
const hullAfter = (tick) => 1000 - 115 * (1 + COLLISION_TICKS.indexOf(tick));

function boatState(tick) {
  const x = zeros(4);
  x.writeFloatLE(120 - tick / 4);
  return message(1, u16(tick + 1), u32(4021), x, u16(900 + ((tick * 137) % 400)));
}

export function regattaCapture() {
  const random = seeded(1);
  let sequence = 0;
  const records = Array.from({ length: 200 }, (_, tick) => {
    const bytes = join(
      boatState(tick),
      random.next() < 0.2 ? message(2, `gust ${random.int(5, 400)}`) : '',
      COLLISION_TICKS.includes(tick) ? message(9, u32(4021), u16(hullAfter(tick))) : '',
    );
    const cut = random.next() < 0.3 ? random.int(1, bytes.length - 1) : 0;
    return [bytes.subarray(0, cut), bytes.subarray(cut)]
      .filter(({ length }) => length > 0)
      .map((part) => {
        sequence += part.length;
        return pcapRecord(ethernet(tcp(GAME, CLIENT, sequence - part.length, part)), T0 + tick * TICK_MS);
      });
  });
  return join(pcapFile([], { linkType: 1 }), ...records.flat());
}

export const regattaEvents = () =>
  COLLISION_TICKS.map((tick) => {
    const event = { type: 'collision', timestamp: T0 + tick * TICK_MS + 12, data: { hull: hullAfter(tick) } };
    return `${JSON.stringify(event)}\n`;
  }).join('');
