import { z } from 'zod';
import { parseInstant } from '../../common/time.js';
import type { EventInput } from '../../events/event.js';
import { DIRECTIONS, LAYOUT, packetEvent, parseHex } from '../../events/packet.js';
import { actorIdOf } from '../../formats/act/ffxiv.js';
import { gapEvent } from '../connector.js';
import type { DalamudMcpClient } from './client.js';

/** Each packet needs its own call. The limit keeps a large capture from delaying the reads of the ring buffers. */
const PACKETS_PER_POLL = 200;
const READ_BYTES = 1024;

const statusReply = z.object({
  capture: z
    .object({
      sessionId: z.string(),
      active: z.boolean(),
      packets: z.int().min(0).max(4096),
      contentionDroppedPackets: z.number().catch(0),
      invalidPackets: z.number().catch(0),
    })
    .nullish(),
});
const readReply = z.object({
  timestamp: z.string(),
  direction: z.enum(DIRECTIONS),
  opcode: z.int(),
  targetId: z.number().nullish().catch(undefined),
  declaredLength: z.int().optional().catch(undefined),
  layout: z.string(),
  hex: z.string().transform(parseHex).pipe(z.instanceof(Buffer)),
  nextOffset: z.int().max(4096).nullish(),
});

async function readPacket(plugin: DalamudMcpClient, sessionId: string, packetId: number): Promise<EventInput> {
  const pieces: Buffer[] = [];
  for (let offset = 0; ; ) {
    const page = await plugin.call(
      'network_capture_read',
      { sessionId, packetId, offset, count: READ_BYTES },
      readReply,
    );
    if (!page) return gapEvent({ reason: 'DalamudMCP did not give a packet of its capture.', missed: 1 });
    const { timestamp, hex, nextOffset, declaredLength, targetId, ...fields } = page;
    pieces.push(hex);
    if (nextOffset && nextOffset > offset) offset = nextOffset;
    else {
      const payloadOffset = fields.layout === LAYOUT.sent ? 32 : 16;
      const header = { length: declaredLength, payloadOffset, targetId: actorIdOf(targetId ?? 0) };
      return packetEvent(Buffer.concat(pieces), { ...fields, ...header, channel: 'zone' }, parseInstant(timestamp));
    }
  }
}

/** Copies a capture that someone started in the plugin. Its packets are numbered consecutively from 1. */
export async function copyCapture(plugin: DalamudMcpClient, isFirstPoll: boolean): Promise<void> {
  const status = await plugin.call('network_capture_status', {}, statusReply);
  if (!status) return;
  const { capture } = status;
  const before = plugin.cursors.capture;
  const isSame = before?.id === capture?.sessionId;
  const events: EventInput[] = [];
  if (before && !isSame && !before.isWhole) {
    events.push(gapEvent({ reason: 'DalamudMCP discarded a capture before its end was read.' }));
  }
  if (!capture) return plugin.record(events, { capture: undefined });

  const { sessionId: id, active, packets } = capture;
  const dropped = capture.contentionDroppedPackets + capture.invalidPackets;
  const done = before && isSame ? before : { packetId: 0, dropped: 0 };
  const imported = isFirstPoll && !active;
  const lastId = imported ? packets : Math.min(packets, done.packetId + PACKETS_PER_POLL);
  for (let packetId = done.packetId + 1; packetId <= lastId; packetId++) {
    events.push(await readPacket(plugin, id, packetId));
  }
  const missed = dropped - done.dropped;
  if (missed > 0)
    events.push(gapEvent({ reason: 'DalamudMCP dropped packets of its capture, or could not read them.', missed }));
  const cursor = { id, packetId: lastId, dropped, isWhole: !active && lastId === packets };
  await plugin.record(events, { capture: cursor }, { imported });
}
