import { isDerived } from './catalog.js';
import { chatChannel } from './chat-channels.js';
import type { ArchiveCategory } from './commit.js';
import type { Kind, NewEvent } from './event.js';
import type { Selection } from './filter.js';

/** What a reader must not learn of. */
export interface Hiding {
  kinds: Kind[];
  /** Chat channels, in lower case. */
  channels: string[];
}

type Stream = { kind: Kind; type: string };

export const NOTHING_HIDDEN: Hiding = { kinds: [], channels: [] };

const hidesNothing = ({ kinds, channels }: Hiding) => kinds.length + channels.length === 0;

const CHANNEL_FIELDS = ['channel', 'chatType'];

export const hasChannels = ({ kind, type }: Stream) => kind === 'chat' || type === 'chat' || type === 'battle_text';

export function hidesStream({ kinds }: Hiding, { kind, type }: Stream): boolean {
  // The marks of a fight carry its summary.
  return kinds.includes(isDerived(type) ? 'combat' : kind);
}

export function hidesArchives({ kinds }: Hiding, category: ArchiveCategory): boolean {
  return kinds.includes(category === 'encounters' ? 'combat' : 'packet');
}

function hidesChannel({ channels }: Hiding, { data }: NewEvent): boolean {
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
export function withoutQuotations(hiding: Hiding, complaint: string): string {
  if (hidesNothing(hiding)) return complaint;
  const plain = BEFORE_QUOTATION.exec(complaint)?.[0] ?? '';
  return plain === complaint ? plain : `${plain}… (the rest is for the owner, as it may quote hidden text)`;
}

export function hides(hiding: Hiding, event: NewEvent): boolean {
  if (hidesNothing(hiding)) return false;
  return hidesStream(hiding, event) || (hasChannels(event) && hidesChannel(hiding, event));
}

/** Takes hidden events out before the filter sees them. `hiding` is asked anew each time, as a parked wait outlives a change. */
export function restrict(selection: Selection, hiding: () => Hiding): Selection {
  return {
    ...selection,
    fields: selection.fields && [...selection.fields, ...CHANNEL_FIELDS],
    admits: (stream) => !hidesStream(hiding(), stream) && selection.admits(stream),
    matches: (event) => !hides(hiding(), event) && selection.matches(event),
  };
}
