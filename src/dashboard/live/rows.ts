import type { Data, RecordedEvent } from '../../events/event.js';
import { type Level, levelOf, severityOf } from '../../events/levels.js';
import type { ToolResult } from '../../tools/catalog.js';
import { count, decimal, preciseDateAndTime } from '../format.js';

export type EventPage = ToolResult<'query_events'>;

/** An event without its data, so that the list's memory does not depend on what producers send. */
export type Row = Pick<RecordedEvent, 'id' | 'timestamp' | 'source' | 'kind' | 'type'> & {
  level?: Level;
  text: string;
};

const MAX_VALUE_LENGTH = 200;
const FIELDS_SHOWN = 8;

const textOf = (value: unknown) =>
  (typeof value === 'string' ? value : JSON.stringify(value)).slice(0, MAX_VALUE_LENGTH);

function summaryWords(data: Data): unknown[] {
  const { sourceName, targetName, actionName, statusName, amount, sender, message } = data;
  if (typeof message === 'string') return [sender && `${textOf(sender)}:`, message];
  const ability = actionName ?? statusName;
  if (ability)
    return [
      sourceName && `${textOf(sourceName)} ·`,
      ability,
      targetName && `→ ${textOf(targetName)}`,
      typeof amount === 'number' && `· ${decimal(amount)}`,
    ];
  return Object.entries(data)
    .slice(0, FIELDS_SHOWN)
    .map(([key, value]) => `${key}=${textOf(value)}`);
}

function rowOf(event: RecordedEvent): Row {
  const { id, timestamp, source, kind, type, subject, data } = event;
  const text = summaryWords(data ?? {})
    .filter(Boolean)
    .map(textOf)
    .join(' ');
  const level = levelOf(event);
  const isNotable = severityOf(level) >= severityOf('warning');
  // A metric's name, for one, is its subject.
  const about = !text || kind === 'telemetry' ? subject : undefined;
  return {
    id,
    timestamp,
    source,
    kind,
    type,
    level: isNotable ? level : undefined,
    text: [about, text].join(' ').trim(),
  };
}

/** Newest first, with the gaps that a filter would otherwise hide. */
export function rowsOf({ events, gaps = [], moreGaps }: EventPage): Row[] {
  const gapRows = gaps.map(({ id, timestamp, source, reason, from, to, missed }, index): Row => {
    const facts = [
      missed === undefined ? 'Events may be missing' : `${count(missed)} missed`,
      from && to && `${preciseDateAndTime(from)} to ${preciseDateAndTime(to)}`,
      reason,
      index === 0 && moreGaps && `${count(moreGaps)} more gaps nearby`,
    ];
    return { id, timestamp, source, kind: 'recorder', type: 'gap', text: facts.filter(Boolean).join(' · ') };
  });
  const byId = new Map([...events.map(rowOf), ...gapRows].map((row) => [row.id, row]));
  return [...byId.values()].sort((a, b) => b.id - a.id);
}
