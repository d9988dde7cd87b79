import { isDerived } from './catalog.js';
import type { ArchiveCategory } from './commit/commit.js';
import type { Kind, NewEvent } from './event.js';
import { chatChannel } from './games/ffxiv-chat.js';

/** What a reader must not learn of. */
export interface PrivacyRule {
  kinds: Kind[];
  /** Chat channels, in lower case. */
  channels: string[];
}

type Stream = { kind: Kind; type: string };

export const NOTHING_HIDDEN: PrivacyRule = { kinds: [], channels: [] };

const hidesNothing = ({ kinds, channels }: PrivacyRule) => kinds.length + channels.length === 0;

export const CHANNEL_FIELDS = ['channel', 'chatType'];

export const hasChannels = ({ kind, type }: Stream) => kind === 'chat' || type === 'chat' || type === 'battle_text';

export function hidesType({ kinds }: PrivacyRule, { kind, type }: Stream): boolean {
  // The marks of a fight carry its summary.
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

/** A complaint up to its first quotation, other than of an event's own keys. */
const BEFORE_QUOTATION = /^(?:[^"]|"(?:type|timestamp|source|kind|subject|data)")*/;

/** A complaint may quote input that could not be read, of which nobody can say whether it is hidden. */
export function redactQuotedInput(hiding: PrivacyRule, complaint: string): string {
  if (hidesNothing(hiding)) return complaint;
  const plain = BEFORE_QUOTATION.exec(complaint)?.[0] ?? '';
  return plain === complaint ? plain : `${plain}… (the rest is for the owner, as it may quote hidden text)`;
}

export function hides(hiding: PrivacyRule, event: NewEvent): boolean {
  if (hidesNothing(hiding)) return false;
  return hidesType(hiding, event) || (hasChannels(event) && hidesChannel(hiding, event));
}
