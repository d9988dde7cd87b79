import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import { quote } from '../../common/errors.js';
import type { RecordedEvent } from '../../events/event.js';
import { isBattleChannel } from '../../events/games/ffxiv-chat.js';
import { type Condition, containedIn } from '../../query/conditions.js';
import { select } from '../../query/filter.js';
import { CHAT_TYPE_FIELDS, chatTypeOf, textAt } from '../../query/text-fields.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { cursor, filterOf, fixedTypeFilter, freeText, maxBytes, positive, rowCount } from '../parameters.js';
import { noteOnPage } from '../results/empty-result.js';
import { pageResult, UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';

const MAX_CHAT_TYPES = 30;
const MAX_CHAT_TYPE_LENGTH = 40;

function toLine(event: RecordedEvent) {
  const { id, timestamp, source, data } = event;
  return {
    id,
    timestamp,
    gameTimestamp: data?.gameTimestamp ?? Math.floor(timestamp / 1000),
    source,
    chatType: chatTypeOf(event),
    channel: data?.channel,
    sender: textAt(event, 'sender'),
    message: textAt(event, 'message'),
    sourceKind: data?.sourceKind,
    targetKind: data?.targetKind,
  };
}

async function bufferStats(log: EventLog, eventTypes: string[], signal?: AbortSignal) {
  const entries = await log.census(select({ types: eventTypes }), { envelope: [], fields: CHAT_TYPE_FIELDS }, signal);
  const types = new Set(entries.map(({ latest }) => chatTypeOf(latest).slice(0, MAX_CHAT_TYPE_LENGTH)));
  const chatTypes = [...types].slice(0, MAX_CHAT_TYPES).filter(Boolean).sort();
  return { bufferSize: sumOf(entries, ({ count }) => count), maxBufferSize: null, chatTypes };
}

export const getChatLog = defineTool({
  name: 'get_chat_log',
  module: 'events',
  description: `Chat lines in order: the latest ones, or those after afterId. ${UNTRUSTED}`,
  input: {
    chatType: z.string().optional().describe('A channel, such as say or party'),
    sender: freeText().optional(),
    ...fixedTypeFilter,
    ...cursor,
    beforeId: positive().optional(),
    count: rowCount(100),
    maxBytes,
  },
  aliases: { channel: 'chatType' },
  uses: ['log'],
  async handler(args, { log, signal }) {
    const { chatType, sender, contains, afterId, beforeId, streamId, count, maxBytes } = args;
    const name = chatType?.trim().toLowerCase();
    const conditions: Condition[] = name ? [{ op: 'chatType', name }] : [];
    conditions.push(...containedIn(['sender'], sender, 'sender'), ...containedIn(['message'], contains));
    const among = (types: string[]) => select({ ...filterOf(args), contains: undefined, types }, ...conditions);
    // A fight prints thousands of battle lines, so they are given only to those who name their channel.
    const types = name && isBattleChannel(name) ? ['chat', 'battle_text'] : ['chat'];
    const newestFirst = afterId === undefined;
    const query = { selection: among(types), newestFirst, afterId, beforeId, streamId, count, maxBytes, signal };
    const page = await log.page(query);
    const mayBeBattle = !name && page.events.length === 0;
    const [battleLine] = mayBeBattle
      ? (await log.page({ ...query, selection: among(['battle_text']), count: 1 })).events
      : [];
    const note = battleLine
      ? `Only battle lines match. Ask for them by chatType, such as ${quote(chatTypeOf(battleLine))}.`
      : await noteOnPage(log, query, page);
    const buffer = await bufferStats(log, types, signal);
    return pageResult(page, maxBytes, toLine, (position, lines) => ({
      ...position,
      running: true,
      count: lines.length,
      note,
      ...buffer,
      lines: newestFirst ? lines.toReversed() : lines,
    }));
  },
});
