import { z } from 'zod';
import type { Capture } from '../../recorder/captures/captures.js';
import { maxBytes, natural, rowCount } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { nextCursor } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { isoTime, Labeler, opcodeCatalog, optionalTime } from './labels.js';
import type { CaptureContext } from './opened-capture.js';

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
      ? { ...captureRow(capture), opcodeMapping: (await Labeler.of(opcodes, undefined, capture)).mapping }
      : null,
    opcodeCatalog: await opcodeCatalog(opcodes),
    packetSchemas: (await layouts.catalog()).describe(),
  };
}

export const captureStatus = defineTool({
  name: 'network_capture_status',
  module: 'packets',
  description:
    'The stored packet captures, imported and recorded, newest first. `capture` has the details of the newest, or of sessionId.',
  input: { sessionId: z.string().optional(), cursor: natural().default(0), count: rowCount(100), maxBytes },
  uses: ['captures', 'packetCatalog'],
  async handler({ sessionId, cursor, count, maxBytes }, context) {
    const all = sessionId ? [context.captures.get(sessionId)] : context.captures.list();
    const status = await captureDetails(all[0], context);
    const rows = all.slice(cursor, cursor + count).map(briefRow);
    return fitByDroppingKeys(rows, maxBytes, ['packetSchemas', 'opcodeCatalog', 'capture'], (captures) => ({
      total: all.length,
      nextCursor: nextCursor(cursor, captures.length, all.length),
      ...status,
      captures,
    }));
  },
});
