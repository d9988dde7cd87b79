import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import { AfterlogError } from '../../common/errors.js';
import { bytePattern } from '../../packets/byte-pattern.js';
import { payloadPreview } from '../../packets/bytes.js';
import { select } from '../../query/filter.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { maxBytes, natural, positive, rowCount } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { nextCursor } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { countPackets } from './counts.js';
import { OpenedCapture } from './opened-capture.js';
import { NEEDS_FRAMING, packetFilter, sessionId } from './packet-filter.js';

async function timeOfEvent(log: EventLog, id: number): Promise<number> {
  const onlyThis = { afterId: id - 1, beforeId: id + 1, count: 1 };
  const { events } = await log.page({ selection: select({}), ...onlyThis, maxBytes: 0 });
  if (events[0]) return events[0].timestamp;
  throw new AfterlogError(
    'not_found',
    `There is no event ${id}. nearEventId takes an id from query_events or events_wait.`,
  );
}

export const captureList = defineTool({
  name: 'network_capture_list',
  module: 'packets',
  description:
    "List a capture's packets (page with afterId = lastId), or count them with groupBy, which shows a payload of each group. Decode and compare share its filter.",
  input: {
    sessionId,
    ...packetFilter,
    framing: packetFilter.framing.describe("A saved protocol's name: work on its messages, not frames"),
    region: packetFilter.region.describe('For FFXIV: CN, Global, KR or TW'),
    opcodeName: packetFilter.opcodeName.describe('Whole or part'),
    pattern: packetFilter.pattern.describe('Hex bytes, ?? for any'),
    nearEventId: positive().optional().describe('Only within withinMs of this event'),
    withinMs: positive().default(2000),
    groupBy: z.enum(['none', 'opcode', 'flow']).default('none'),
    afterId: natural().default(0),
    cursor: natural().default(0).describe('Pages groups'),
    count: rowCount(30),
    maxBytes,
  },
  uses: ['captures', 'packetCatalog', 'log'],
  async handler(args, context) {
    const { sessionId, nearEventId, withinMs, groupBy, cursor, count, maxBytes } = args;
    const opened = await OpenedCapture.open(args, context);
    const near = nearEventId && (await timeOfEvent(context.log, nearEventId));
    const filter = { ...args };
    if (near !== undefined) {
      filter.since = Math.max(args.since ?? 0, near - withinMs);
      filter.before = Math.min(args.before ?? Number.POSITIVE_INFINITY, near + withinMs);
    }
    const header = { sessionId, active: opened.capture.stopReason === null };
    const opcodeMapping = opened.labeler.tableMapping;

    if (groupBy !== 'none') {
      const all = [...(await countPackets(opened, filter, groupBy)).values()]
        .map(({ label, totals }) => ({ ...label, ...totals }))
        .sort((a, b) => b.count - a.count);
      const totals = { matched: sumOf(all, (group) => group.count), total: all.length };
      const lacksOpcodes = groupBy === 'opcode' && all.length > 0 && all.every(({ opcode }) => opcode === null);
      const remarks = opened.remarks(lacksOpcodes && NEEDS_FRAMING);
      return fitByDroppingKeys(all.slice(cursor, cursor + count), maxBytes, ['opcodeMapping', 'damage'], (groups) => {
        const next = nextCursor(cursor, groups.length, all.length);
        return { ...header, ...totals, nextCursor: next, hasMore: next !== null, ...remarks, opcodeMapping, groups };
      });
    }

    const find = args.pattern ? bytePattern(args.pattern) : undefined;
    const { rows, position } = await opened.page(filter, (packet) => ({
      ...opened.labeler.packet(packet),
      payload: payloadPreview(packet),
      deltaMs: near === undefined ? undefined : packet.timestamp - near,
      patternOffset: find?.(packet.bytes),
    }));
    return fitByDroppingKeys(rows, maxBytes, ['opcodeMapping', 'damage'], (packets) => ({
      ...header,
      ...position(packets),
      ...opened.remarks(cursor > 0 && 'cursor pages only groups. Give afterId to page packets.'),
      opcodeMapping,
      packets,
    }));
  },
});
