// Reads the plugin's four ring buffers. A reply's `lastId` is the newest id in the buffer, not the last row returned,
// so cursors are taken from the rows.
import { z } from 'zod';
import { type Data, type EventInput, isData } from '../../events/event.js';
import { gapEvent } from '../connector.js';
import { digestOf } from '../runtime/seen.js';
import type { DalamudMcpClient } from './client.js';
import { chatEvent, collectorEvent, isCombatFlag, pluginLogEvent, pushEvent } from './rows.js';

type Row = Data & { id: number };

const PAGE_ROWS = 500;
const LOG_PAGE_ROWS = 200;
const PUSH_FIRST_PAGE_ROWS = 20;
const PUSH_RING_ROWS = 2000;
/** Ends the read of a ring buffer that fills as fast as it is read. */
const MAX_PAGES = 50;

const rowList = z.array(z.unknown());
const eventsReply = z.object({ events: rowList }).transform(({ events }) => events);
const linesReply = z.object({ lines: rowList }).transform(({ lines }) => lines);
const entriesReply = z.object({ entries: rowList }).transform(({ entries }) => entries);
const logReply = z
  .object({ lines: rowList, hasMore: z.boolean().optional() })
  .transform(({ lines, hasMore = lines.length >= LOG_PAGE_ROWS }) => ({ values: lines, hasMore }));
/** `events_wait` does not say whether it has more, but only a full page can. */
const waitReply = eventsReply.transform((values) => ({ values, hasMore: values.length >= PAGE_ROWS }));
const numbered = z.looseObject({ id: z.int().positive() });

/** Collector events are PascalCase in DalamudMCP and camelCase in related plugins. */
const camelCased = (row: unknown) =>
  isData(row)
    ? Object.fromEntries(Object.entries(row).map(([key, value]) => [key.charAt(0).toLowerCase() + key.slice(1), value]))
    : row;

function numberedRow(value: unknown, { unnumbered }: DalamudMcpClient): Row[] {
  const { data, error } = numbered.safeParse(camelCased(value));
  if (!error) return [data];
  const digest = digestOf(JSON.stringify(value));
  if (unnumbered.get(digest)) return [];
  unnumbered.set(digest, true);
  throw error;
}

/** The rows after `afterId`, oldest first and without duplicates. */
function rowsAfter(afterId: number, values: unknown[], plugin: DalamudMcpClient): Row[] {
  const rows = values.flatMap((value) => plugin.session.attempt('A row', () => numberedRow(value, plugin)));
  const byId = new Map(rows.filter(({ id }) => id > afterId).map((row) => [row.id, row]));
  return [...byId.values()].sort((a, b) => a.id - b.id);
}

const lacksRows = (rows: Row[], afterId: number) => (rows.at(-1)?.id ?? afterId) - afterId > rows.length;

/** Reads the page after a cursor. Undefined if the plugin gave no answer. */
type PageAfter = (afterId: number) => Promise<{ values: unknown[]; hasMore: boolean } | undefined>;
/** Reads the newest page up to a time. Undefined if the plugin gave no answer. */
type PageUntil = (before?: number) => Promise<unknown[] | undefined>;

interface Ring {
  cursor: 'events' | 'chat' | 'log' | 'push';
  /** Undefined if the plugin gave no answer. */
  read(plugin: DalamudMcpClient, afterId: number): Promise<Row[] | undefined>;
  eventOf(row: Data): EventInput;
}

/** Pages through a tool that returns the oldest rows after a cursor. */
async function readForward(plugin: DalamudMcpClient, afterId: number, page: PageAfter) {
  let rows: Row[] | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const cursor = rows?.at(-1)?.id ?? afterId;
    const reply = await page(cursor);
    if (!reply) break;
    const more = rowsAfter(cursor, reply.values, plugin);
    rows = [...(rows ?? []), ...more];
    if (!reply.hasMore || more.length === 0) break;
  }
  return rows;
}

const readEvents: Ring['read'] = (plugin, afterId) => {
  const after = (id: number) => plugin.call('events_wait', { afterId: id, count: PAGE_ROWS, timeoutMs: 1 }, waitReply);
  const until = (before?: number) => plugin.call('query_events', { count: PAGE_ROWS, before }, eventsReply);
  return plugin.tools.has('events_wait') ? readForward(plugin, afterId, after) : readBackward(plugin, afterId, until);
};

/** Pages backwards by timestamp through a tool that returns only the newest matching rows. */
async function readBackward(plugin: DalamudMcpClient, afterId: number, page: PageUntil) {
  const newest = await page();
  if (!newest) return undefined;
  let rows = rowsAfter(afterId, newest, plugin);
  let before = Number.POSITIVE_INFINITY;
  for (let pages = 0; pages < MAX_PAGES && lacksRows(rows, afterId); pages++) {
    const oldestAt = Number(rows[0]?.timestamp);
    if (!(oldestAt <= before)) break;
    // `before` is inclusive, so step back if a whole page had the same timestamp.
    before = oldestAt < before ? oldestAt : oldestAt - 1;
    const earlier = await page(before);
    if (!earlier) return undefined;
    rows = rowsAfter(afterId, [...earlier, ...rows], plugin);
  }
  return rows;
}

const readChat: Ring['read'] = (plugin, afterId) =>
  readBackward(plugin, afterId, (before) =>
    plugin.call('get_chat_log', { afterId, count: PAGE_ROWS, before }, linesReply),
  );

const readLog: Ring['read'] = (plugin, afterId) =>
  readForward(plugin, afterId, (cursor) =>
    plugin.call('get_dalamud_log', { afterId: cursor, count: LOG_PAGE_ROWS }, logReply),
  );

/** Avoids `plugin_data_poll`, which would remove the entries for the plugin's other clients. */
async function readPushed(plugin: DalamudMcpClient, afterId: number) {
  const newest = async (count: number) => {
    const reply = await plugin.call('query_push_data', { count }, entriesReply);
    return reply && rowsAfter(afterId, reply, plugin);
  };
  const rows = await newest(PUSH_FIRST_PAGE_ROWS);
  if (!rows || !lacksRows(rows, afterId)) return rows;
  // The whole buffer may be too large for one reply. If so, take fewer rows and let the rest become a gap.
  return (await newest(PUSH_RING_ROWS)) ?? (await newest(PAGE_ROWS)) ?? rows;
}

export const RINGS: Ring[] = [
  { cursor: 'events', read: readEvents, eventOf: collectorEvent },
  { cursor: 'chat', read: readChat, eventOf: chatEvent },
  { cursor: 'log', read: readLog, eventOf: pluginLogEvent },
  { cursor: 'push', read: readPushed, eventOf: pushEvent },
];

/**
 * Records a ring buffer's new rows. While the plugin records fights, the collector's `combat_start` and `combat_end`
 * are dropped: each fight has its own, and a second pair would open a duplicate fight. So are the log's lines
 * about the connector's own requests.
 */
export async function copyRing(
  plugin: DalamudMcpClient,
  { cursor, read, eventOf }: Ring,
  recordsFights: boolean,
): Promise<void> {
  const saved = plugin.cursors[cursor];
  let lastId = saved ?? 0;
  const rows = await read(plugin, lastId);
  if (!rows) return;
  const isWanted = (event: EventInput) =>
    cursor === 'log'
      ? !plugin.ownRequests.explains(String(event.data?.message))
      : !(recordsFights && isCombatFlag(event));
  const events: EventInput[] = [];
  for (const row of rows) {
    const missed = row.id - lastId - 1;
    const predatesFirstPoll = saved === undefined && lastId === 0;
    if (missed > 0 && !predatesFirstPoll) {
      events.push(gapEvent({ reason: `DalamudMCP's ${cursor} buffer overflowed.`, missed }));
    }
    events.push(...plugin.session.attempt('A row', () => [eventOf(row)]).filter(isWanted));
    lastId = row.id;
  }
  await plugin.record(events, { [cursor]: lastId }, { imported: saved === undefined });
}
