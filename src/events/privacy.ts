import { isDerived, kindOf } from './catalog.js';
import { isInChannel, TELL } from './channels.js';
import type { ArchiveCategory } from './commit/commit.js';
import type { Kind, NewEvent } from './event.js';

/** The kinds, types and chat channels that are hidden from a reader. */
export interface PrivacyRule {
  kinds: Kind[];
  types?: string[];
  /** As `channelsNamed` gives them. */
  channels: string[];
}

export const NOTHING_HIDDEN: PrivacyRule = { kinds: [], channels: [] };

/** Archives are made to be shared and outlive the log's retention, so they hide private messages from everyone. */
export const forArchives = (rule: PrivacyRule): PrivacyRule => ({ ...rule, channels: [...rule.channels, TELL] });

export const hidesNothing = ({ kinds, types = [], channels }: PrivacyRule) =>
  kinds.length + types.length + channels.length === 0;

export function hidesType({ kinds, types }: PrivacyRule, { kind, type }: { kind: Kind; type: string }): boolean {
  if (types?.includes(type)) return true;
  if (kinds.length === 0) return false;
  // Derived events carry the fight's summary, so they are hidden along with combat.
  const usual = isDerived(type) ? 'combat' : kindOf(type);
  // Readers filter by type, so a built-in type is hidden with its usual kind, whichever kind the event claims.
  return kinds.includes(kind) || (usual !== 'data' && kinds.includes(usual));
}

export function hidesArchives({ kinds }: PrivacyRule, category: ArchiveCategory): boolean {
  return kinds.includes(category === 'encounters' ? 'combat' : 'packet');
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
  return hidesType(rule, event) || isInChannel(rule.channels, event);
}
