import { DateTime } from 'luxon';
import { escapeMarkdown } from '../../common/text.js';
import type { Data, RecordedEvent } from '../../events/event.js';

const stringOf = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? String(value) : '');

const text = (value: unknown) => escapeMarkdown(stringOf(value));
const bold = (value: unknown, otherwise = 'Someone') => `**${text(value) || otherwise}**`;
const inParentheses = (...notes: unknown[]) => (notes.some(Boolean) ? ` (${notes.filter(Boolean).join(', ')})` : '');
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function audience({ channel, to, blind, outgoing, edited }: Data): string {
  const recipients = listOf(to).map(text).join(', ');
  return inParentheses(
    channel !== 'say' && text(channel),
    recipients && `to ${recipients}`,
    outgoing && 'sent',
    blind && 'blind',
    edited && 'edited',
  );
}

function roll(data: Data): string {
  const faces = listOf(data.dice).flatMap((die) => listOf(Object(die).results).map(text));
  const purpose = text(data.flavor) || text(data.purpose);
  const result = `${text(data.formula)} = ${bold(data.total, '?')}${inParentheses(faces.join(', '))}`;
  return `${bold(data.roller)}${audience(data)} rolls ${purpose && `${purpose}: `}${result}`;
}

function effect(verb: string, unit: string) {
  return ({ targetName, targetId, amount, sourceName, hpAfter, net }: Data) => {
    const notes = inParentheses(
      text(sourceName) && `from ${text(sourceName)}`,
      text(hpAfter) && `${text(hpAfter)} HP left`,
      net && 'net, while unobserved',
    );
    return `${bold(targetName ?? targetId)} ${verb} ${text(amount)} ${unit}${notes}`;
  };
}

/** The transcript line for each event type, or undefined for no line. */
const LINES = new Map<string, (data: Data) => string | undefined>([
  ['chat', (data) => `${bold(data.sender, 'System')}${audience(data)}: ${text(data.message)}`],
  ['roll', roll],
  ['turn', ({ name }) => (text(name) ? `Turn of ${bold(name)}` : undefined)],
  ['damage', effect('takes', 'damage')],
  ['heal', effect('regains', 'HP')],
  ['death', ({ targetName, targetId }) => `${bold(targetName ?? targetId)} falls`],
  ['combat_start', () => undefined],
  [
    'combat_end',
    ({ outcome }) => `The fight ends${inParentheses(outcome === 'kill' && 'victory', outcome === 'wipe' && 'defeat')}`,
  ],
  ['map_change', ({ name }) => (text(name) ? `Now in ${bold(name)}` : undefined)],
  ['presence', ({ user, active }) => `${bold(user)} ${active ? 'joins' : 'leaves'}`],
  ['pause', ({ paused }) => (paused ? 'The game is paused' : 'The game goes on')],
  ['gap', ({ reason }) => `*Something may be missing here.* ${text(reason)}`],
]);

/** A tabletop fight has a few hits a round. A raid has thousands, which name their attackers and have no rounds. */
const isRaidHit = ({ type, data }: RecordedEvent) =>
  (type === 'damage' || type === 'heal') &&
  data?.round === undefined &&
  (data?.sourceId !== undefined || data?.periodic === true);

export const TRANSCRIPT_TYPES = [...LINES.keys()];

function lineOf({ type, subject, data }: RecordedEvent): string | undefined {
  const line = LINES.get(type);
  return line ? line(data ?? {}) : `${bold(type)} ${text(subject)} ${text(data && JSON.stringify(data))}`;
}

/** Remembers which headings the transcript is under. */
class Outline {
  #day = '';
  readonly #rounds = new Map<string, unknown>();

  /** Returns the headings to print before an event. */
  enter({ type, source, data }: RecordedEvent, time: DateTime): string[] {
    const day = time.toFormat("cccc d LLLL yyyy '(UTC'ZZ')'");
    const headings = day === this.#day ? [] : [`## ${day}`];
    this.#day = day;
    if (type === 'combat_start') {
      headings.push(`### ${['Fight', text(data?.name)].filter(Boolean).join(': ')}`);
      this.#rounds.delete(source);
    } else if (type === 'turn' && data?.round !== this.#rounds.get(source)) {
      headings.push(`#### Round ${text(data?.round)}`);
      this.#rounds.set(source, data?.round);
    }
    return headings;
  }
}

/** A transcript in the order of the log, in local time. Raid hits are left out unless types or kinds were given. */
export async function* toMarkdown(events: AsyncIterable<RecordedEvent>, hasTypeFilter: boolean): AsyncIterable<string> {
  yield '# Transcript\n';
  const outline = new Outline();
  let isInList = false;
  for await (const event of events) {
    if (!hasTypeFilter && isRaidHit(event)) continue;
    const time = DateTime.fromMillis(event.timestamp, { locale: 'en' });
    for (const heading of outline.enter(event, time)) {
      yield `\n${heading}\n`;
      isInList = false;
    }
    const line = lineOf(event);
    if (line === undefined) continue;
    yield `${isInList ? '' : '\n'}- ${time.toFormat('HH:mm:ss')} ${line.trim()}\n`;
    isInList = event.type !== 'combat_end';
    if (!isInList) yield '\n---\n';
  }
}
