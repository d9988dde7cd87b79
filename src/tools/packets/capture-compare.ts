import { z } from 'zod';
import { AfterlogError } from '../../common/errors.js';
import { differences, payloadOf } from '../../packets/bytes.js';
import { OffsetProfile } from '../../packets/offset-profile.js';
import { mayBeScrambled, SCRAMBLING_NOTE } from '../../packets/scrambling.js';
import { clamped, maxBytes, natural, positive } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { nextCursor } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { checkOffset } from './capture-read.js';
import { countPackets } from './counts.js';
import { OpenedCapture } from './opened-capture.js';
import { packetFilter, sessionId } from './packet-filter.js';

const input = {
  sessionId,
  leftPacketId: positive().optional(),
  rightPacketId: positive().optional(),
  rightSessionId: z.string().optional(),
  offset: natural().default(0),
  count: clamped(128, 1, 1024),
  ...packetFilter,
  maxBytes,
};

type Args = z.output<z.ZodObject<typeof input>>;

async function comparePackets(leftCapture: OpenedCapture, rightCapture: OpenedCapture, args: Args) {
  const { leftPacketId, rightPacketId, offset } = args;
  if (!leftPacketId || !rightPacketId)
    throw new AfterlogError('invalid_argument', 'Give both leftPacketId and rightPacketId, or neither.');
  const [left, right] = [await leftCapture.packet(leftPacketId), await rightCapture.packet(rightPacketId)];
  const length = Math.max(left.bytes.length, right.bytes.length);
  checkOffset(offset, length);
  const end = Math.min(length, offset + args.count);
  const all = differences(left.bytes, right.bytes, offset, end);
  return fitByDroppingKeys(all, args.maxBytes, ['left', 'right', 'note'], (shown) => {
    const reached = all[shown.length]?.offset ?? end;
    return {
      offset,
      count: reached - offset,
      nextOffset: reached < length ? reached : null,
      sameOpcodeAndDirection: left.opcode === right.opcode && left.direction === right.direction,
      comparisonScope: 'captured_bytes_only',
      left: leftCapture.labeler.packet(left),
      right: rightCapture.labeler.packet(right),
      note: leftCapture.labeler.regionNote ?? rightCapture.labeler.regionNote,
      differences: shown,
    };
  });
}

/** Compares packet counts. Groups found in only one capture come first, since they show what a player's action added. */
async function compareCounts(leftCapture: OpenedCapture, rightCapture: OpenedCapture, args: Args) {
  const countBoth = async (by: 'opcode' | 'flow') =>
    [await countPackets(leftCapture, args, by), await countPackets(rightCapture, args, by)] as const;
  const byOpcode = await countBoth('opcode');
  const hasOpcodes = byOpcode.some((groups) => [...groups.values()].some(({ label }) => label.opcode !== null));
  const [left, right] = hasOpcodes ? byOpcode : await countBoth('flow');
  const relativeDifference = (row: { left: number; right: number }) =>
    Math.abs(row.left - row.right) / (row.left + row.right);
  const all = [...new Map([...right, ...left])]
    .map(([key, { label }]) => ({
      ...label,
      left: left.get(key)?.totals.count ?? 0,
      right: right.get(key)?.totals.count ?? 0,
    }))
    .sort((a, b) => relativeDifference(b) - relativeDifference(a));
  const { offset, count } = args;
  const { damage: rightDamage, note } = rightCapture.remarks();
  const remarks = leftCapture.remarks();
  return fitByDroppingKeys(all.slice(offset, offset + count), args.maxBytes, ['rightDamage', 'damage'], (groups) => ({
    ...remarks,
    rightDamage,
    note: remarks.note ?? note,
    total: all.length,
    nextOffset: nextCursor(offset, groups.length, all.length),
    groups,
  }));
}

async function profileOffsets(opened: OpenedCapture, args: Args) {
  const { offset, count } = args;
  const profile = new OffsetProfile();
  const seen = { packets: 0, longest: 0, scrambled: false, kinds: new Set<string>() };
  await opened.each(args, (packet) => {
    if (packet.opaque) return;
    const payload = payloadOf(packet);
    profile.add(payload.subarray(offset, offset + count));
    seen.packets++;
    seen.longest = Math.max(seen.longest, payload.length);
    seen.scrambled ||= mayBeScrambled(packet, packet.timestamp);
    seen.kinds.add(`${packet.opcode} ${packet.direction}`);
  });
  const all = profile.spans().map((span) => ({ ...span, offset: offset + span.offset }));
  const notes = [
    seen.kinds.size > 1 && 'These packets differ in opcode or direction. Filter to one kind for a useful profile.',
    seen.scrambled && SCRAMBLING_NOTE,
  ];
  return fitByDroppingKeys(all, args.maxBytes, ['damage'], (spans) => ({
    packets: seen.packets,
    offsetsFrom: 'payload',
    nextOffset: all[spans.length]?.offset ?? nextCursor(offset, count, seen.longest),
    ...opened.remarks(...notes),
    spans,
  }));
}

export const captureCompare = defineTool({
  name: 'network_capture_compare',
  module: 'packets',
  description:
    'The bytes in which two packets differ. Without ids: which payload offsets are constant, vary or count, over matching packets. With rightSessionId: counts per opcode.',
  input,
  uses: ['captures', 'packetCatalog'],
  async handler(args, context) {
    const { leftPacketId, rightPacketId, rightSessionId } = args;
    const left = await OpenedCapture.open(args, context);
    const right = rightSessionId
      ? await OpenedCapture.open({ ...args, sessionId: rightSessionId }, context)
      : undefined;
    if (leftPacketId || rightPacketId) return comparePackets(left, right ?? left, args);
    return right ? compareCounts(left, right, args) : profileOffsets(left, args);
  },
});
