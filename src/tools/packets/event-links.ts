// The half of network_capture_discover that sets a capture beside the game's events.
import { getOrCreate } from '../../common/collections.js';
import { quote } from '../../common/errors.js';
import type { RecordedEvent } from '../../events/event.js';
import type { CapturedPacket } from '../../events/packet.js';
import { associate, firstFrom, type Span } from '../../packets/discovery/associations.js';
import { type Sought, ValueSearch } from '../../packets/discovery/value-search.js';
import { mayBeScrambled, SCRAMBLING_NOTE } from '../../packets/scrambling.js';
import { examples } from '../../query/advice.js';
import { type Filter, select } from '../../query/filter.js';
import { eventPath } from '../../query/paths.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { explainEmpty } from '../results/empty-result.js';
import type { CallContext } from '../tool.js';
import { opcodeGroup, opcodeKey } from './counts.js';
import { isoTime } from './labels.js';
import type { OpenedCapture } from './opened-capture.js';

/** An event may be logged by a plugin within the frame, or typed into chat a moment later. */
const WINDOWS_MS = [25, 100, 250, 1000, 2000];
const FIELD_WINDOW_MS = 1000;
const MAX_EVENTS = 10_000;
const MAX_EVENTS_SEARCHED = 100;
/** Messages of one kind that are searched for one event's value, on each side of it. */
const MAX_MESSAGES_PER_SIDE = 32;
const ROWS_SHOWN = 10;

type Question = { events: Filter; port?: number; field?: string; withinMs?: number };
type Context = { log: EventLog } & CallContext;
type Kind = { key: string; label: ReturnType<typeof opcodeGroup>; times: number[] };

/** Oldest first. A capture's own packets are events too, and would go with themselves. */
async function eventsDuring({ from, to }: Span, { events: filter, field }: Question, { log, signal }: Context) {
  const events: RecordedEvent[] = [];
  const during = { since: Math.max(filter.since ?? 0, from), before: Math.min(filter.before ?? Infinity, to) };
  const fields = field ? eventPath(field).fields : [];
  await log.scan(
    select({ ...filter, ...during }, { fields: [], holds: ({ type }) => type !== 'packet' }),
    { order: 'oldest', fields, signal },
    (event) => events.push(event) < MAX_EVENTS,
  );
  return events.sort((a, b) => a.timestamp - b.timestamp);
}

async function whyNoEvents({ from, to }: Span, filter: Filter, { log, signal }: Context): Promise<string> {
  const selection = select(filter);
  let newest: RecordedEvent | undefined;
  await log.scan(selection, { order: 'newest', fields: [], signal }, (event) => {
    newest = event;
    return false;
  });
  if (!newest) return (await explainEmpty(log, selection, { signal })) ?? 'No event matches the filter.';
  return `No such event falls within the capture, ${isoTime(from)} to ${isoTime(to)}. The newest is at ${isoTime(newest.timestamp)}: are the clocks and time zones the same?`;
}

/** Changes of the value are preferred, since a repeat tells nothing new, and they are spread over the whole time. */
function valuesOf(events: RecordedEvent[], field: string): Sought[] {
  const { read } = eventPath(field);
  const all = events.flatMap((event) => {
    const found = read(event);
    const value = typeof found === 'boolean' ? Number(found) : found;
    return typeof value === 'number' || (typeof value === 'string' && value)
      ? { timestamp: event.timestamp, value }
      : [];
  });
  const changes =
    all.length > MAX_EVENTS_SEARCHED ? all.filter(({ value }, index) => value !== all[index - 1]?.value) : all;
  const step = Math.ceil(changes.length / MAX_EVENTS_SEARCHED);
  return changes.filter((_, index) => index % step === 0);
}

/** Gives the search the messages nearest to each event. The times of each kind tell which those are. */
async function searchValues(
  opened: OpenedCapture,
  kinds: Map<string, Kind>,
  sought: Sought[],
  { port, withinMs = FIELD_WINDOW_MS }: Question,
) {
  const [search, times] = [new ValueSearch<Kind>(sought), sought.map(({ timestamp }) => timestamp)];
  for (const kind of kinds.values()) kind.times.sort((a, b) => a - b);
  await opened.each({ direction: 'both', port }, (packet) => {
    const kind = kinds.get(opcodeKey(packet));
    if (!kind || packet.opaque) return;
    const { timestamp } = packet;
    for (
      let event = firstFrom(times, timestamp - withinMs);
      (times[event] ?? Infinity) <= timestamp + withinMs;
      event++
    ) {
      const between = Math.abs(firstFrom(kind.times, timestamp) - firstFrom(kind.times, times[event] ?? 0));
      if (between <= MAX_MESSAGES_PER_SIDE) search.add(event, kind, packet);
    }
  });
  return search.result();
}

const MOVING_NOTE =
  'The value is at no one offset, so a varint or a text comes before it. Save that as a field too, and give this one after: "its name", with the offset from its end.';

const WIDTH_NOTE =
  "These values are too small to show the field's width, and too narrow a type gives wrong numbers for larger ones. Prefer a wider type from alsoFits, unless its other bytes prove to be another field.";

/** Whether the best place misses events that another place in the same kind of message has. */
function movesAbout([best, ...others]: Awaited<ReturnType<typeof searchValues>>): boolean {
  if (!best || best.row.matched === best.row.events) return false;
  return others.some(({ kind, row }) => kind === best.kind && row.type === best.row.type);
}

export async function relateToEvents(opened: OpenedCapture, question: Question, context: Context) {
  const { port, field, withinMs } = question;
  const kinds = new Map<string, Kind>();
  const span = { from: Infinity, to: -Infinity };
  let isScrambled = false;
  await opened.each({ direction: 'both', port }, (packet: CapturedPacket) => {
    const key = opcodeKey(packet);
    getOrCreate(kinds, key, () => ({ key, label: opcodeGroup(packet, opened.labeler), times: [] })).times.push(
      packet.timestamp,
    );
    [span.from, span.to] = [Math.min(span.from, packet.timestamp), Math.max(span.to, packet.timestamp)];
    isScrambled ||= mayBeScrambled(packet, packet.timestamp);
  });
  const reach = withinMs ?? Math.max(...WINDOWS_MS);
  const events =
    kinds.size > 0 ? await eventsDuring({ from: span.from - reach, to: span.to + reach }, question, context) : [];
  const notes = [events.length === MAX_EVENTS && `Only the first ${MAX_EVENTS} events were used.`];
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) {
    const cause =
      kinds.size > 0 ? await whyNoEvents(span, question.events, context) : 'There are no messages to compare.';
    return { events: 0, opcodes: [], fields: field ? [] : undefined, ...opened.remarks(cause) };
  }

  const associated = associate(
    new Map([...kinds.values()].map((kind) => [kind, kind.times])),
    events.map(({ timestamp }) => timestamp),
    withinMs ? [withinMs] : WINDOWS_MS,
    { from: Math.min(span.from, first.timestamp), to: Math.max(span.to, last.timestamp) + 1 },
  );
  const sought = field ? valuesOf(events, field) : [];
  const places = sought.length > 0 ? await searchValues(opened, kinds, sought, question) : [];
  if (field && sought.length === 0) {
    const whole = await context.log.page({
      selection: select(question.events),
      newestFirst: true,
      count: 20,
      maxBytes: Infinity,
    });
    notes.push(
      `No event has a number or text in ${quote(field)}. ${examples(
        'Fields',
        whole.events.flatMap(({ data }) => Object.keys(data ?? {})),
      )}`,
    );
  } else if (field && places.length === 0) {
    notes.push(
      'The values were found nowhere more often than by chance. More events with different values, or a wider withinMs, may help.',
    );
  } else if (!field && associated.length === 0) {
    notes.push(
      `No opcode goes with these events more than by chance. ${
        events.length < 5
          ? 'Repeat the action five times or more, with pauses'
          : "Check the framing's opcode, or give field"
      }.`,
    );
  }
  if (movesAbout(places)) notes.push(MOVING_NOTE);
  if (places[0]?.mayBeWider) notes.push(WIDTH_NOTE);
  const rowsOf = <Row>(found: { kind: Kind; row: Row }[]) =>
    found.slice(0, ROWS_SHOWN).map(({ kind, row }) => ({ ...kind.label, ...row }));
  return {
    events: events.length,
    opcodes: rowsOf(associated),
    moreOpcodes: Math.max(0, associated.length - ROWS_SHOWN) || undefined,
    fields: field ? rowsOf(places) : undefined,
    moreFields: Math.max(0, places.length - ROWS_SHOWN) || undefined,
    ...opened.remarks(...notes, field !== undefined && isScrambled && SCRAMBLING_NOTE),
  };
}
