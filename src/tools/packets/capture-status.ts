import { z } from 'zod';
import type { Capture } from '../../events/capture.js';
import { maxBytes, natural, rowCount } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { nextCursor } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { isoTime, Labeler, opcodeCatalog, optionalTime } from './labels.js';
import { type CaptureContext, OpenedCapture } from './opened-capture.js';
import { framing } from './packet-filter.js';

function notesOf({ file, packets, deletedPackets = 0 }: Capture): string[] | undefined {
  const earlier = (file?.packets ?? 0) - packets - deletedPackets;
  const resumed = `The file's first ${earlier} packets were imported earlier, into another capture. Import with --again for one of all.`;
  const notes = [...(file?.notes ?? []), ...(earlier > 0 ? [resumed] : [])];
  return notes.length > 0 ? notes : undefined;
}

/** The imported file's figures are spread first, so that the capture's own counts override them. */
function captureRow(capture: Capture) {
  const { sessionId, file, window, lastFrame, createdAt, opcodeTable, ...summary } = capture;
  return {
    sessionId,
    active: capture.stopReason === null,
    frames: lastFrame ?? capture.packets,
    ...file,
    ...window,
    ...summary,
    startedAt: isoTime(file?.firstFrameAt ?? capture.startedAt),
    expiresAt: optionalTime(capture.expiresAt),
    firstFrameAt: optionalTime(file?.firstFrameAt),
    lastFrameAt: optionalTime(file?.lastFrameAt),
    firstPacketAt: optionalTime(capture.firstPacketAt),
    lastPacketAt: optionalTime(capture.lastPacketAt),
    notes: notesOf(capture),
  };
}

/** A capture without its details and zero counts, so that dozens fit in a page. */
function briefRow(capture: Capture) {
  const { holes, firstFrameAt, firstPacketAt, lastPacketAt, ...brief } = captureRow(capture);
  const { filteredPackets, invalidPackets, opaquePackets, pinned, ...row } = brief;
  return {
    ...row,
    filteredPackets: filteredPackets || undefined,
    invalidPackets: invalidPackets || undefined,
    opaquePackets: opaquePackets || undefined,
    pinned: pinned || undefined,
  };
}

export async function captureDetails(
  capture: Capture | undefined,
  { packetCatalog: { opcodes, layouts } }: CaptureContext,
) {
  return {
    capture: capture
      ? { ...captureRow(capture), opcodeMapping: (await Labeler.of(opcodes, { capture })).mapping }
      : null,
    opcodeCatalog: await opcodeCatalog(opcodes),
    packetSchemas: (await layouts.catalog()).describe(),
  };
}

async function countMessages({ sessionId }: Capture, framing: string, context: CaptureContext) {
  const opened = await OpenedCapture.open({ sessionId, framing }, context);
  return { messages: await opened.countAll(), ...opened.remarks() };
}

export const captureStatus = defineTool({
  name: 'network_capture_status',
  module: 'packets',
  description: 'Stored packet captures, newest first. `capture` has the details of the newest, or of sessionId.',
  input: { sessionId: z.string().optional(), framing, cursor: natural().default(0), count: rowCount(100), maxBytes },
  uses: ['captures', 'packetCatalog'],
  async handler({ sessionId, framing, cursor, count, maxBytes }, context) {
    const all = sessionId ? [context.captures.get(sessionId)] : context.captures.list();
    const status = await captureDetails(all[0], context);
    const { protocols, errors } = await context.packetCatalog.protocols.list();
    const framed = all[0] && framing ? await countMessages(all[0], framing, context) : undefined;
    const rows = all.slice(cursor, cursor + count).map(briefRow);
    return fitByDroppingKeys(
      rows,
      maxBytes,
      ['packetSchemas', 'opcodeCatalog', 'protocols', 'capture'],
      (captures) => ({
        total: all.length,
        nextCursor: nextCursor(cursor, captures.length, all.length),
        ...status,
        ...framed,
        protocols: protocols.length > 0 ? protocols.map(({ name, framing: { port } }) => ({ name, port })) : undefined,
        protocolErrors: errors.length > 0 ? errors.slice(0, 5) : undefined,
        captures,
      }),
    );
  },
});
