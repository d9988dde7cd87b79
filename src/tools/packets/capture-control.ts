import { z } from 'zod';
import { AfterlogError } from '../../events/errors.js';
import { select } from '../../events/filter.js';
import { DAY_MS, MiB } from '../../events/limits.js';
import { MAX_PACKET_BYTES } from '../../events/packet.js';
import type { Capture } from '../../recorder/captures/captures.js';
import type { EventLog } from '../../recorder/event-log.js';
import type { Facets } from '../../recorder/facets.js';
import { fit } from '../budget.js';
import { clamped, includeImported, instant, maxBytes, narrowing, rowCount } from '../parameters.js';
import { defineTool } from '../tool.js';
import { direction, natural, opcodeList, sessionId } from './packet-filter.js';
import { isoTime, Naming, nextCursor, opcodeCatalog, optionalTime } from './views.js';

const LOOK_BACK_MS = 300_000;
const HOW_TO_GET_PACKETS =
  'To get some: add a deucalion connector, follow an ACT log with its network dump on, run `dumpcap -w - | afterlog import -`, ' +
  'push `packet` events, or import a capture file.';

function notesOf({ file, packets }: Capture): string[] | undefined {
  const earlier = (file?.packets ?? 0) - packets;
  const resumed = `The file's first ${earlier} packets were imported earlier, into another capture. Import with --again for one of all.`;
  const notes = [...(file?.notes ?? []), ...(earlier > 0 ? [resumed] : [])];
  return notes.length > 0 ? notes : undefined;
}

/** What the file's reader said of it comes first, so that the capture's own counts stand. */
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

/** Without the details, and without counts of nothing, so that dozens fit a page. */
function briefRow(capture: Capture) {
  const {
    holes,
    firstFrameAt,
    firstPacketAt,
    lastPacketAt,
    filteredPackets,
    invalidPackets,
    opaquePackets,
    pinned,
    ...row
  } = captureRow(capture);
  const notable = Object.entries({ filteredPackets, invalidPackets, opaquePackets, pinned }).filter(
    ([, value]) => value,
  );
  return { ...row, ...Object.fromEntries(notable) };
}

type Means = Pick<Facets, 'captures' | 'packetCatalog'>;

async function statusOf(capture: Capture | undefined, { packetCatalog: { opcodes, layouts } }: Means) {
  return {
    capture: capture
      ? { ...captureRow(capture), opcodeMapping: (await Naming.of(opcodes, undefined, capture)).mapping }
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
  async handler({ sessionId, cursor, count, maxBytes }, means) {
    const all = sessionId ? [means.captures.get(sessionId)] : means.captures.list();
    const status = await statusOf(all[0], means);
    return fit(all.slice(cursor, cursor + count).map(briefRow), maxBytes, (captures) => ({
      total: all.length,
      nextCursor: nextCursor(cursor, captures.length, all.length),
      ...status,
      captures,
    }));
  },
});

async function sourceWarning(
  log: EventLog,
  filter: { sources?: string[]; includeImported?: boolean },
): Promise<string | undefined> {
  const selection = select({ ...filter, types: ['packet'], since: Date.now() - LOOK_BACK_MS });
  let found = false;
  await log.scan(selection, { order: 'newest', fields: [] }, (event) => {
    found = !selection.passesOver(event);
    return !found;
  });
  return found
    ? undefined
    : `No source has supplied live packets in the last 5 minutes, so this capture may stay empty. ${HOW_TO_GET_PACKETS}`;
}

export const captureStart = defineTool({
  name: 'network_capture_start',
  module: 'packets',
  description:
    'Keep the packets that arrive from now on as a capture, until a limit is reached. With since or before, cut one from stored packets instead.',
  input: {
    direction,
    opcodes: opcodeList,
    durationSeconds: clamped(10, 1, DAY_MS / 1000),
    maxPackets: clamped(1000, 1, 1_000_000),
    maxBytesPerPacket: clamped(512, 32, MAX_PACKET_BYTES),
    byteBudget: clamped(8 * MiB, 1, 256 * MiB),
    sources: narrowing.sources,
    includeImported,
    since: instant().optional(),
    before: instant().optional(),
  },
  uses: ['captureControl', 'captures', 'packetCatalog', 'log'],
  async handler({ since, before, durationSeconds, opcodes = [], ...limits }, means) {
    const { captureControl, captures, log } = means;
    if (since !== undefined && before !== undefined && since > before)
      throw new AfterlogError('invalid_argument', 'since is later than before.');
    const past = since !== undefined || before !== undefined;
    // Like a query, and unlike a wait, a look at the past sees imported packets.
    const window = { ...limits, opcodes, includeImported: limits.includeImported ?? past };
    const capture = captures.get(
      await (past
        ? captureControl.cut(window, { since, before })
        : captureControl.start(window, durationSeconds * 1000)),
    );
    const foundNone =
      capture.packets + capture.filteredPackets === 0
        ? `No packets are stored for that time. ${HOW_TO_GET_PACKETS}`
        : undefined;
    const warning = past
      ? foundNone
      : await sourceWarning(log, { sources: window.sources, includeImported: window.includeImported });
    return { warning, ...(await statusOf(capture, means)) };
  },
});

export const captureStop = defineTool({
  name: 'network_capture_stop',
  module: 'packets',
  description: 'End a capture now. It stays stored.',
  input: { sessionId, pinned: z.boolean().optional().describe('Keeps it past retention, or no longer') },
  uses: ['captureControl', 'captures', 'packetCatalog'],
  async handler({ sessionId, pinned }, means) {
    const { stopReason } = means.captures.get(sessionId);
    // Pinned first, or retention could take it the moment that it stops.
    if (pinned !== undefined) await means.captureControl.setPinned(sessionId, pinned);
    if (stopReason === null) await means.captureControl.stop(sessionId);
    return statusOf(means.captures.get(sessionId), means);
  },
});
