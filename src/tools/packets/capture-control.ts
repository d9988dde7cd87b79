import { z } from 'zod';
import { AfterlogError } from '../../common/errors.js';
import { DAY_MS, MiB } from '../../common/limits.js';
import { MAX_PACKET_BYTES } from '../../events/packet.js';
import { select } from '../../query/filter.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { clamped, fixedTypeFilter, includeImported, instant } from '../parameters.js';
import { defineTool } from '../tool.js';
import { captureDetails } from './capture-status.js';
import { direction, opcodeList, sessionId } from './packet-filter.js';

const LOOK_BACK_MS = 300_000;
const HOW_TO_GET_PACKETS =
  'To get some: add a deucalion connector, follow an ACT log with its network dump on, run `dumpcap -w - | afterlog import -`, ' +
  'push `packet` events, or import a capture file.';

async function warnIfNoLivePackets(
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
  description: 'Keep arriving packets as a capture, up to a limit. With since or before, cut one from stored packets.',
  input: {
    direction,
    opcodes: opcodeList,
    durationSeconds: clamped(10, 1, DAY_MS / 1000),
    maxPackets: clamped(1000, 1, 1_000_000),
    maxBytesPerPacket: clamped(512, 32, MAX_PACKET_BYTES),
    byteBudget: clamped(8 * MiB, 1, 256 * MiB),
    sources: fixedTypeFilter.sources,
    includeImported,
    since: instant().optional(),
    before: instant().optional(),
  },
  uses: ['captureControl', 'captures', 'packetCatalog', 'log'],
  async handler({ since, before, durationSeconds, opcodes = [], ...limits }, context) {
    const { captureControl, captures, log } = context;
    if (since !== undefined && before !== undefined && since > before)
      throw new AfterlogError('invalid_argument', 'since is later than before.');
    const past = since !== undefined || before !== undefined;
    // A capture of a past time includes imported packets by default, as queries do. A live one does not, like a wait.
    const window = { ...limits, opcodes, includeImported: limits.includeImported ?? past };
    const id = await (past
      ? captureControl.cut(window, { since, before })
      : captureControl.start(window, durationSeconds * 1000));
    const capture = captures.get(id);
    const foundNone =
      capture.packets + capture.filteredPackets === 0
        ? `No packets are stored for that time. ${HOW_TO_GET_PACKETS}`
        : undefined;
    const { sources, includeImported } = window;
    const warning = past ? foundNone : await warnIfNoLivePackets(log, { sources, includeImported });
    return { warning, ...(await captureDetails(capture, context)) };
  },
});

export const captureStop = defineTool({
  name: 'network_capture_stop',
  module: 'packets',
  description: 'End a capture now. It stays stored.',
  input: { sessionId, pinned: z.boolean().optional().describe('Keeps it past retention, or no longer') },
  uses: ['captureControl', 'captures', 'packetCatalog'],
  async handler({ sessionId, pinned }, context) {
    const { stopReason } = context.captures.get(sessionId);
    // Pin before stopping, or retention could remove the capture as soon as it stops.
    if (pinned !== undefined) await context.captureControl.setPinned(sessionId, pinned);
    if (stopReason === null) await context.captureControl.stop(sessionId);
    return captureDetails(context.captures.get(sessionId), context);
  },
});
