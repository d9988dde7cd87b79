// The plugin's `lastId` is the head of a ring, not the last row given, so cursors come from the rows alone.
import { z } from 'zod';
import { type Data, type EventInput, isData } from '../../events/event.js';
import { gapEvent } from '../connector.js';
import { digestOf } from '../runtime/seen.js';
import type { Plugin } from './plugin.js';
import { chatEvent, collectorEvent, isCombatFlag, pluginLogEvent, pushEvent } from './rows.js';

type Row = Data & { id: number };

const PAGE_ROWS = 500;
const LOG_PAGE_ROWS = 200;
const PUSH_GLANCE_ROWS = 20;
const PUSH_RING_ROWS = 2000;
/** Bounds the reading of a ring that fills as fast as it is read. */
const MAX_PAGES = 50;

const rowList = z.array(z.unknown());
const eventsReply = z.object({ events: rowList });
const linesReply = z.object({ lines: rowList });
const entriesReply = z.object({ entries: rowList });
const numbered = z.looseObject({ id: z.int().positive() });

/** Collector events are PascalCase in DalamudMCP and camelCase in its relatives. */
const camelCased = (row: unknown) =>
  isData(row)
    ? Object.fromEntries(Object.entries(row).map(([key, value]) => [key.charAt(0).toLowerCase() + key.slice(1), value]))
    : row;

function numberedRow(value: unknown, { unnumbered }: Plugin): Row[] {
  const { data, error } = numbered.safeParse(camelCased(value));
  if (!error) return [data];
  const digest = digestOf(JSON.stringify(value));
  if (unnumbered.get(digest)) return [];
  unnumbered.set(digest, true);
  throw error;
}

/** Oldest first, and each once. */
function rowsAfter(afterId: number, values: unknown[], plugin: Plugin): Row[] {
  const rows = values.flatMap((value) => plugin.attempt('A row', () => numberedRow(value, plugin)));
  const byId = new Map(rows.filter(({ id }) => id > afterId).map((row) => [row.id, row]));
  return [...byId.values()].sort((a, b) => a.id - b.id);
}

const lacksRows = (rows: Row[], afterId: number) => (rows.at(-1)?.id ?? afterId) - afterId > rows.length;

interface Ring {
  cursor: 'events' | 'chat' | 'log' | 'push';
  /** Undefined if the plugin gave no answer. */
  read(plugin: Plugin, afterId: number): Promise<Row[] | undefined>;
  eventOf(row: Data): EventInput;
}

/** Follows a tool that gives the oldest rows after a cursor, until it has no more. */
async function readForward(plugin: Plugin, afterId: number, page: (afterId: number) => Promise<unknown[] | undefined>) {
  let rows: Row[] | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const cursor = rows?.at(-1)?.id ?? afterId;
    const values = await page(cursor);
    const more = rowsAfter(cursor, values ?? [], plugin);
    if (values) rows = [...(rows ?? []), ...more];
    if (more.length === 0) break;
  }
  return rows;
}

async function readEvents(plugin: Plugin, afterId: number) {
  if (plugin.tools.has('events_wait')) {
    return readForward(plugin, afterId, async (cursor) => {
      const args = { afterId: cursor, count: PAGE_ROWS, timeoutMs: 1 };
      return (await plugin.ask('events_wait', args, eventsReply))?.events;
    });
  }
  return readBackward(plugin, afterId, async (before) => {
    return (await plugin.ask('query_events', { count: PAGE_ROWS, before }, eventsReply))?.events;
  });
}

/** Follows a tool that keeps only the newest rows of a backlog, by asking for those no later than the oldest in hand. */
async function readBackward(
  plugin: Plugin,
  afterId: number,
  page: (before?: number) => Promise<unknown[] | undefined>,
) {
  const newest = await page();
  if (!newest) return undefined;
  let rows = rowsAfter(afterId, newest, plugin);
  let before = Number.POSITIVE_INFINITY;
  for (let pages = 0; pages < MAX_PAGES && lacksRows(rows, afterId); pages++) {
    const oldestAt = Number(rows[0]?.timestamp);
    if (!(oldestAt <= before)) break;
    // The bound is inclusive, so a page may lie wholly within one millisecond.
    before = oldestAt < before ? oldestAt : oldestAt - 1;
    const earlier = await page(before);
    if (!earlier) return undefined;
    rows = rowsAfter(afterId, [...earlier, ...rows], plugin);
  }
  return rows;
}

const readChat: Ring['read'] = (plugin, afterId) =>
  readBackward(plugin, afterId, async (before) => {
    return (await plugin.ask('get_chat_log', { afterId, count: PAGE_ROWS, before }, linesReply))?.lines;
  });

const readLog: Ring['read'] = (plugin, afterId) =>
  readForward(plugin, afterId, async (cursor) => {
    return (await plugin.ask('get_dalamud_log', { afterId: cursor, count: LOG_PAGE_ROWS }, linesReply))?.lines;
  });

/** Not through `plugin_data_poll`, which would take the entries away from the plugin's other clients. */
async function readPushed(plugin: Plugin, afterId: number) {
  const newest = async (count: number) => {
    const reply = await plugin.ask('query_push_data', { count }, entriesReply);
    return reply && rowsAfter(afterId, reply.entries, plugin);
  };
  const rows = await newest(PUSH_GLANCE_ROWS);
  if (!rows || !lacksRows(rows, afterId)) return rows;
  // The whole ring may be too large for one reply. Then the rest is a gap, rather than a request that fails for ever.
  return (await newest(PUSH_RING_ROWS)) ?? (await newest(PAGE_ROWS)) ?? rows;
}

export const RINGS: Ring[] = [
  { cursor: 'events', read: readEvents, eventOf: collectorEvent },
  { cursor: 'chat', read: readChat, eventOf: chatEvent },
  { cursor: 'log', read: readLog, eventOf: pluginLogEvent },
  { cursor: 'push', read: readPushed, eventOf: pushEvent },
];

/** A fight that the plugin records has marks of its own, for which the collector's would open a second fight. */
export async function copyRing(plugin: Plugin, { cursor, read, eventOf }: Ring, recordsFights: boolean): Promise<void> {
  const saved = plugin.cursors[cursor];
  let lastId = saved ?? 0;
  const rows = await read(plugin, lastId);
  if (!rows) return;
  const events: EventInput[] = [];
  for (const row of rows) {
    const missed = row.id - lastId - 1;
    const isBeforeOurTime = saved === undefined && lastId === 0;
    if (missed > 0 && !isBeforeOurTime) {
      events.push(gapEvent({ reason: `DalamudMCP's ${cursor} buffer overflowed.`, missed }));
    }
    events.push(...plugin.attempt('A row', () => [eventOf(row)]).filter((it) => !(recordsFights && isCombatFlag(it))));
    lastId = row.id;
  }
  await plugin.record(events, { [cursor]: lastId }, { imported: saved === undefined });
}
