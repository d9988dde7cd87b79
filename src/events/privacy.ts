import { isDerived } from './catalog.js';
import type { ArchiveCategory } from './commit/commit.js';
import type { Kind, NewEvent } from './event.js';
import { chatChannel } from './games/ffxiv-chat.js';

/** The kinds and chat channels that are hidden from a reader. */
export interface PrivacyRule {
  kinds: Kind[];
  /** Chat channels, in lower case. */
  channels: string[];
}

type KindAndType = { kind: Kind; type: string };

export const NOTHING_HIDDEN: PrivacyRule = { kinds: [], channels: [] };

const hidesNothing = ({ kinds, channels }: PrivacyRule) => kinds.length + channels.length === 0;

export const CHANNEL_FIELDS = ['channel', 'chatType'];

export const hasChannels = ({ kind, type }: KindAndType) =>
  kind === 'chat' || type === 'chat' || type === 'battle_text';

export function hidesType({ kinds }: PrivacyRule, { kind, type }: KindAndType): boolean {
  // Derived events carry the fight's summary, so they are hidden along with combat.
  return kinds.includes(isDerived(type) ? 'combat' : kind);
}

export function hidesArchives({ kinds }: PrivacyRule, category: ArchiveCategory): boolean {
  return kinds.includes(category === 'encounters' ? 'combat' : 'packet');
}

function hidesChannel({ channels }: PrivacyRule, { data }: NewEvent): boolean {
  return CHANNEL_FIELDS.some((field) => {
    const name = data?.[field];
    if (typeof name !== 'string' && typeof name !== 'number') return false;
    const given = String(name).trim().toLowerCase();
    return channels.includes(given) || channels.includes(chatChannel(given).channel);
  });
}

/** Matches a message up to its first quoted text. The quoted names of an event's own keys do not count. */
const BEFORE_QUOTATION = /^(?:[^"]|"(?:type|timestamp|source|kind|subject|data)")*/;

/** Cuts a message where it starts to quote input: unreadable input cannot be checked against the privacy rule. */
export function redactQuotedInput(rule: PrivacyRule, message: string): string {
  if (hidesNothing(rule)) return message;
  const plain = BEFORE_QUOTATION.exec(message)?.[0] ?? '';
  return plain === message ? plain : `${plain}… (the rest is for the owner, as it may quote hidden text)`;
}

export function hides(rule: PrivacyRule, event: NewEvent): boolean {
  if (hidesNothing(rule)) return false;
  return hidesType(rule, event) || (hasChannels(event) && hidesChannel(rule, event));
}
