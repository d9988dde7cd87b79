import { z } from 'zod';
import { LIMITS } from '../../common/limits.js';
import { type Data, type EventInput, isData } from '../../events/event.js';
import type { Attempt } from '../connector.js';
import type { Dated } from '../runtime/seen.js';
import { documentsIn, numberIn, textIn, valueAt } from './documents.js';
import { publicText, wholeText } from './html.js';
import type { World } from './world.js';

const html = z.string().max(LIMITS.lineBytes).nullish();

const messageSchema = z.object({
  _id: z.string(),
  style: z.number().catch(0),
  author: z.string().nullish(),
  content: html,
  flavor: html,
  speaker: z.object({ alias: z.string().nullish(), actor: z.string().nullish() }).nullish(),
  whisper: z.array(z.string()).nullish(),
  blind: z.boolean().nullish(),
  rolls: z.array(z.unknown()).nullish(),
});
type Message = z.output<typeof messageSchema>;

const rollSchema = z.looseObject({ formula: z.string(), total: z.number().nullish() });

const CHANNEL_OF_STYLE = ['say', 'ooc', 'say', 'emote'];
const PRIVATE_CHANNEL = 'tell';

/** Prefers the server's creation time, because `timestamp` comes from the sender's clock, which may be far off. */
export function dated(document: Data): Dated & { document: Data } {
  const time = numberIn(valueAt(document, '_stats.createdTime')) ?? numberIn(document.timestamp) ?? 0;
  return { key: String(document._id), time, document };
}

/** Searches recursively, because a roll's own `dice` may be empty and each game system nests terms differently. */
function diceIn(term: unknown): Data[] {
  if (Array.isArray(term)) return term.flatMap(diceIn);
  if (!isData(term)) return [];
  if (term.faces === undefined || !Array.isArray(term.results)) return diceIn(Object.values(term));
  const results = documentsIn(term.results);
  const dropped = results.filter(({ active }) => active === false).map(({ result }) => result);
  const kept = results.filter(({ active }) => active !== false).map(({ result }) => result);
  return [{ faces: term.faces, results: kept, dropped: dropped.length > 0 ? dropped : undefined }];
}

function rollOf(given: unknown): Data {
  const roll = rollSchema.parse(typeof given === 'string' ? JSON.parse(given) : given);
  const critical = valueAt(roll, 'options.isCritical') === true || undefined;
  return { formula: roll.formula, total: roll.total, dice: diceIn([roll.dice, roll.terms]), critical };
}

function purposeOf(document: Data): string | undefined {
  if (valueAt(document, 'flags.core.initiativeRoll') === true) return 'initiative';
  const flagged = valueAt(document, 'flags.dnd5e.roll.type') ?? valueAt(document, 'flags.pf2e.context.type');
  // From its version 6, dnd5e has a subtype of message for each purpose. A message without a subtype is `base`.
  return textIn(flagged ?? (document.type === 'base' ? undefined : document.type));
}

export interface MessageContext {
  world: World;
  includePrivate: boolean;
  attempt: Attempt;
}

function textOf({ flavor, content, rolls }: Message, toText: (html: string) => string) {
  const [heading, text] = [toText(flavor ?? ''), toText(content ?? '')];
  // The content of a plain roll is only its total.
  if (rolls?.length) return { flavor: heading || undefined, message: /^-?[\d.]*$/.test(text) ? '' : text };
  return { message: [heading, text].filter(Boolean).join('\n') };
}

/** The events for a message's current content. Filters private messages, which the server sends to everyone. */
export function eventsOfMessage(document: Data, { world, includePrivate, attempt }: MessageContext): EventInput[] {
  const message = messageSchema.parse(document);
  const { _id: messageId, speaker, whisper, blind } = message;
  const isPrivate = Boolean(whisper?.length || blind);
  if (isPrivate && !includePrivate) return [];

  const user = world.nameOf('User', message.author);
  const sender = speaker?.alias || world.nameOf('Actor', speaker?.actor) || user || '';
  const channel = isPrivate ? PRIVATE_CHANNEL : (CHANNEL_OF_STYLE[message.style] ?? 'say');
  const to = whisper?.length ? whisper.map((id) => world.nameOf('User', id) ?? id) : undefined;
  const about = { user, to, blind: blind || undefined, messageId };
  const chat = (channel: string, text: string): EventInput[] =>
    text ? [{ type: 'chat', data: { channel, sender, message: text, ...about } }] : [];

  const visible = textOf(message, isPrivate ? wholeText : publicText);
  const rolls = (message.rolls ?? []).flatMap((roll) => attempt('A roll', () => [rollOf(roll)]));
  const details = { flavor: visible.flavor, purpose: purposeOf(document), channel, ...about };
  const rollEvent = (roll: Data): EventInput => ({
    type: 'roll',
    kind: 'chat',
    subject: sender,
    data: { roller: sender, ...roll, ...details },
  });
  const events = [...chat(channel, visible.message), ...rolls.map(rollEvent)];
  if (isPrivate || !includePrivate) return events;

  // Keep the public text in its channel, and record the full text with the GM-only sections in the private channel.
  const whole = textOf(message, wholeText);
  const hasSecrets = whole.message !== visible.message || whole.flavor !== visible.flavor;
  return hasSecrets
    ? [...events, ...chat(PRIVATE_CHANNEL, [whole.flavor, whole.message].filter(Boolean).join('\n'))]
    : events;
}

/** The events that an update adds: a revealed whisper, another roll, or edited text. */
export function additions(before: EventInput[], after: EventInput[]): EventInput[] {
  const identityOf = ({ data }: EventInput) =>
    JSON.stringify([data?.channel, data?.message, data?.formula, data?.total, data?.dice]);
  const known = before.map(identityOf);
  return after.flatMap((event) => {
    const index = known.indexOf(identityOf(event));
    if (index !== -1) known.splice(index, 1);
    const edited =
      event.type === 'chat' &&
      before.some(({ type, data }) => type === 'chat' && data?.channel === event.data?.channel);
    return index === -1 ? [{ ...event, data: { ...event.data, edited: edited || undefined } }] : [];
  });
}
