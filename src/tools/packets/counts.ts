import { getOrCreate } from '../../common/collections.js';
import { AfterlogError } from '../../common/errors.js';
import type { CapturedPacket } from '../../events/packet.js';
import { payloadPreview } from '../../packets/bytes.js';
import type { Labeler } from './labels.js';
import type { OpenedCapture } from './opened-capture.js';
import type { PacketFilter } from './packet-filter.js';

const MAX_GROUPS = 200_000;

export function opcodeGroup(packet: CapturedPacket, labeler: Labeler) {
  const { opcode, direction, directionInferred, channel, opaque } = packet;
  const label = opcode === undefined ? undefined : labeler.label(opcode, { channel, direction });
  return {
    direction,
    directionInferred,
    channel,
    opcode: opcode ?? null,
    opcodeHex: label?.opcodeHex,
    opcodeName: label?.opcodeName ?? undefined,
    opcodeRegion: label?.opcodeName ? label.opcodeRegion : undefined,
    opaque,
  };
}

export const opcodeKey = ({ opcode, direction, channel = 'zone', opaque }: CapturedPacket) =>
  `${opcode} ${direction} ${channel} ${opaque}`;

/** For each grouping: the key that identifies a packet's group, and the group's label in a result. */
const GROUPINGS = {
  opcode: { key: opcodeKey, describe: opcodeGroup },
  flow: {
    key: ({ protocol, from, to, stream }: CapturedPacket) => `${protocol} ${from} ${to} ${stream}`,
    describe: ({ protocol, from, to, stream }: CapturedPacket) => ({ protocol, from, to, stream }),
  },
};

/** A group has the keys of the one grouping that was asked for. */
type GroupLabel = Partial<ReturnType<typeof opcodeGroup> & Pick<CapturedPacket, 'protocol' | 'from' | 'to' | 'stream'>>;

type Totals = {
  count: number;
  bytes: number;
  minLength: number;
  maxLength: number;
  firstPacketId: number;
  firstPayload?: string;
};

/** Counts the matching packets by group. The keys do not depend on the capture, so two captures can be compared. */
export async function countPackets(opened: OpenedCapture, filter: PacketFilter, by: keyof typeof GROUPINGS) {
  const { key, describe } = GROUPINGS[by];
  const groups = new Map<string, { label: GroupLabel; totals: Totals }>();
  await opened.each(filter, (packet) => {
    const { length, packetId } = packet;
    const { totals } = getOrCreate(groups, key(packet), () => ({
      label: describe(packet, opened.labeler),
      totals: {
        count: 0,
        bytes: 0,
        minLength: length,
        maxLength: length,
        firstPacketId: packetId,
        firstPayload: payloadPreview(packet),
      },
    }));
    if (groups.size > MAX_GROUPS)
      throw new AfterlogError('limit_exceeded', `There are over ${MAX_GROUPS} groups. Narrow the filter.`);
    totals.count++;
    totals.bytes += length;
    totals.minLength = Math.min(totals.minLength, length);
    totals.maxLength = Math.max(totals.maxLength, length);
  });
  return groups;
}
