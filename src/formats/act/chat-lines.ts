import type { EventInput } from '../../events/event.js';
import { chatChannel } from '../../events/games/ffxiv-chat.js';
import { neutralEvent } from '../neutral-event.js';
import type { ActLine } from './act-line.js';
import type { ActState } from './act-state.js';
import { GLYPHS, replaceGlyphs, stripMarkup } from './chat-text.js';

/** A player's surname has one capital, so a second one starts the name of a world. */
const LATIN_NAME_AND_WORLD = /^([A-Z][a-z'-]+ [A-Z][a-z'-]+)([A-Z][a-z]+)$/;

/** The game appends a visiting player's home world to their name, with no separator. */
function splitWorld(text: string, state: ActState): { sender: string; world?: string } {
  for (const [sender, world] of state.worlds) {
    if (text.length === sender.length + world.length && text === sender + world) return { sender, world };
  }
  const [, sender = text, world] = LATIN_NAME_AND_WORLD.exec(text) ?? [];
  return { sender, world };
}

export function decodeChat(line: ActLine, state: ActState): EventInput[] {
  line.require(4);
  const { type, channel, outgoing } = chatChannel(line.requiredHex(2));
  const code = line.fields[2]?.toUpperCase();
  const written = line.fields.slice(4).join('|');
  // Drop the last field even if it is not a valid hash, since an editor may have damaged the hash.
  const text = line.hashLength === 0 && line.length > 5 ? written.slice(0, written.lastIndexOf('|')) : written;
  const plain = stripMarkup(text);
  const message = replaceGlyphs(plain).trim();
  const original = plain === written ? undefined : written;
  if (type === 'battle_text')
    return [neutralEvent(type, line.timestamp, undefined, { channel, message, code, original })];

  const name = stripMarkup(line.text(3) ?? '').replace(GLYPHS, '');
  const speaker = channel.startsWith('npc_') ? { sender: name } : splitWorld(name, state);
  return [neutralEvent(type, line.timestamp, undefined, { channel, ...speaker, message, outgoing, code, original })];
}
