import { describe, expect, it } from 'vitest';
import { readPacket } from '../../src/events/packet.js';
import { PcapngWriter } from '../../src/packets/pcapng-writer.js';
import { bundle, CLIENT, cfcapFile, ethernet, hex, ipc, join, pcapFile, SERVER, T0, udp, zeros } from './build.js';
import { decode } from './decode.js';

async function roundTrip(packets) {
  const writer = new PcapngWriter();
  return (await decode(join(writer.header(), ...packets.map((packet) => writer.packet(packet, packet.timestamp)))))
    .packets;
}

describe('a capture written as pcapng', () => {
  it('gives back its frames, with their cuts and nanoseconds', async () => {
    const frames = [zeros(3), zeros(90)].map((payload) => ethernet(udp(CLIENT, SERVER, payload)));
    const { packets } = await decode(pcapFile(frames, { linkType: 1, nanos: true, snap: 60 }));
    expect(await roundTrip(packets)).toEqual(packets);
  });

  it('gives back its FFXIV segments, with their direction and channel', async () => {
    const frames = [
      { bytes: bundle([ipc(1), ipc(2, hex('07'))]) },
      { bytes: bundle([ipc(3)]), channel: 2, direction: 2 },
    ];
    const { packets } = await decode(cfcapFile(frames));
    const kept = packets.map(({ bytes, opcode, direction, channel, timestamp }) => ({
      bytes,
      opcode,
      direction,
      channel,
      timestamp,
    }));
    expect(await roundTrip(packets)).toMatchObject(kept);
  });

  it('keeps the bytes, direction and note of a pushed packet', async () => {
    const facts = { direction: 'send', note: 'on jump', length: 9 };
    const packets = await roundTrip([{ ...readPacket({ hex: '0102', ...facts }), timestamp: T0 }]);
    expect(packets).toMatchObject([{ bytes: hex('0102'), linkType: 147, timestamp: T0, ...facts }]);
  });
});
