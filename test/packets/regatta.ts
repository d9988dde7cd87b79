import { CLIENT, ethernet, join, pcapFile, u8, u16, u32, udp, zeros } from './build.js';

const GAME = '203.0.113.7:7777';

function boatState(tick) {
  const x = zeros(4);
  x.writeFloatLE(100 - tick * 1.25);
  return join(
    u16(0x0201),
    u16(tick + 1),
    u32(4021),
    x,
    u16(900 + ((tick * 137) % 400)),
    u8(tick % 8 < 5 ? 1 : 2),
    zeros(1),
  );
}

/** docs/examples/regatta.pcap: the traffic of a made-up sailing game. */
export function regatta() {
  const packets = Array.from({ length: 24 }, (_, tick) => [
    udp(GAME, CLIENT, boatState(tick)),
    ...(tick % 4 === 0 ? [udp(CLIENT, GAME, Buffer.from('ping')), udp(GAME, CLIENT, Buffer.from('pong'))] : []),
  ]);
  return pcapFile(
    packets.flat().map((packet) => ethernet(packet)),
    { linkType: 1, stepMs: 50 },
  );
}
