import type { RecordedEvent } from '../events/event.js';
import { xivChatType } from '../events/games/ffxiv-chat.js';

// Reads the fields of chat and log events as text, so that filters and tool results agree on their values.

/** A field of `data` as text. A missing field is empty, and any other value that is not a string becomes JSON. */
export function textAt({ data }: RecordedEvent, key: string): string {
  const value = data?.[key] ?? '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** The keys of `data` that `chatTypeOf` reads. */
export const CHAT_TYPE_FIELDS = ['chatType', 'channel', 'outgoing'];

export const chatTypeOf = (event: RecordedEvent) =>
  textAt(event, 'chatType') || xivChatType(textAt(event, 'channel'), event.data?.outgoing === true);
