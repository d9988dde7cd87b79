// Which chat channel an event belongs to, however its producer marked it. The privacy rule is built on this.
import { getOrCreate } from '../common/collections.js';
import { LIMITS } from '../common/limits.js';
import { kindOf } from './catalog.js';
import { isData, type Kind, type NewEvent } from './event.js';
import { CHANNEL_SPELLINGS, chatChannel } from './games/ffxiv-chat.js';

type KindAndType = { kind: Kind; type: string };

/** The channel of private messages, whatever a game calls them. */
export const TELL = 'tell';

const PRIVATE_FLAGS = ['Whisper', 'Private', 'Tell'].flatMap((word) => {
  const lower = word.toLowerCase();
  return [lower, word, `is${word}`, `Is${word}`, `is_${lower}`];
});

/** The keys of `data` that can mark a channel. A `chatType` is FFXIV's `XivChatType`, so it is always about chat. */
const MARKS = new Map<string, 'name' | 'chatType' | 'nameInChat' | 'privateFlag'>([
  ['channel', 'name'],
  ['Channel', 'name'],
  ['channelName', 'name'],
  ['channel_name', 'name'],
  ['chatType', 'chatType'],
  ['ChatType', 'chatType'],
  ['chat_type', 'chatType'],
  ['type', 'nameInChat'],
  ...PRIVATE_FLAGS.map((key) => [key, 'privateFlag'] as const),
]);

export const CHANNEL_FIELDS = [...MARKS.keys()];

const privateName = (stems: string) =>
  new RegExp(
    `^(chat|msg|on|bn|gm|incoming|outgoing|sent|received)*(${stems})s?` +
      '(chat|message|msg|incoming|outgoing|in|out|inform|sent|received|from|to)*$',
  );
const PRIVATE_ANYWHERE = privateName('tell|whisper|(private|direct)(chat|message|msg)');
/** Outside chat these words have other meanings, such as a `direct` channel of sales. */
const PRIVATE_IN_CHAT = privateName('private|direct|dm|pm|msgcommand');
const PRIVATE_COMMANDS = ['/w', '/t', '/msg'];

/** ACT writes a channel's number as four hex digits. */
const HEX_CODE = /^(0x[\da-f]+|0(?=\d*[a-f])[\da-f]{3})$/;

const simplify = (name: string) => name.toLowerCase().replace(/[\s\p{P}]/gu, '') || name;

const KNOWN = new Map(CHANNEL_SPELLINGS.map(([spelling, channel]) => [simplify(spelling), simplify(channel)]));
const KNOWN_CHANNELS = new Set([...KNOWN.values(), 'ooc', 'team']);

interface Spelling {
  /** Lower case, without spaces and punctuation. All spellings of a channel give the same. */
  channel: string;
  /** Whether it names that channel only on an event that is known to be chat. */
  needsChat: boolean;
  mentionsChat: boolean;
}

function parse(given: string): Spelling {
  const text = given.trim().toLowerCase();
  const code = HEX_CODE.test(text) ? Number.parseInt(text, 16) : /^\d+$/.test(text) ? Number(text) : undefined;
  if (code !== undefined) return { channel: simplify(chatChannel(code).channel), needsChat: true, mentionsChat: false };
  const name = simplify(text).replace(/^xivchattype/, '');
  const isPrivate = PRIVATE_ANYWHERE.test(name);
  const needsChat = !isPrivate && (PRIVATE_IN_CHAT.test(name) || PRIVATE_COMMANDS.includes(text));
  const channel = isPrivate || needsChat ? TELL : (KNOWN.get(name) ?? name);
  return { channel, needsChat, mentionsChat: name.includes('chat') };
}

const SPELLINGS_KEPT = 1000;
const spellings = new Map<string, Spelling>();

/** A scan asks about the same few names for every event. A plain map is much faster at this than an LRU cache. */
function spellingOf(given: string): Spelling {
  if (given.length > LIMITS.nameLength) return parse(given);
  if (spellings.size > SPELLINGS_KEPT) spellings.clear();
  return getOrCreate(spellings, given, () => parse(given));
}

/** The channels that a name or number in the settings stands for. `linkshell` is all eight. */
export function channelsNamed(spelling: string): string[] {
  const { channel } = parse(spelling);
  const numbered = [1, 2, 3, 4, 5, 6, 7, 8].flatMap((n) => KNOWN.get(`${channel}${n}`) ?? []);
  return [channel, ...numbered];
}

/** Whether any source that Afterlog decodes has this channel. */
export const isKnownChannel = (spelling: string) =>
  channelsNamed(spelling).some((channel) => KNOWN_CHANNELS.has(channel) || /^channel\d+$/.test(channel));

/** Built-in types such as `packet` and `cast` have channels of another sort. */
const KINDS_OF_TEXT = new Set<Kind>(['chat', 'log', 'data']);

const mayBeText = ({ kind, type }: KindAndType) => kind === 'chat' || KINDS_OF_TEXT.has(kindOf(type));

const isChat = ({ kind, type }: KindAndType) =>
  kind === 'chat' || type === 'battle_text' || spellingOf(type).mentionsChat;

/** Whether events of this type, whose `data` has at most these keys, can be in a channel. */
export function mayHaveChannel(stream: KindAndType, fields: string[]): boolean {
  if (!mayBeText(stream)) return false;
  const isMarked = fields.some((field) => MARKS.get(field) === 'name' || MARKS.get(field) === 'chatType');
  return isMarked || isChat(stream) || spellingOf(stream.type).channel === TELL;
}

function namesAny(channels: readonly string[], value: unknown, inChat: boolean): boolean {
  if (Array.isArray(value)) return value.some((item) => namesAny(channels, item, inChat));
  if (isData(value)) return namesAny(channels, [value.name, value.Name, value.type, value.kind, value.id], inChat);
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  const { channel, needsChat } = spellingOf(String(value));
  return (inChat || !needsChat) && channels.includes(channel);
}

/** A flag may be the list of a whisper's recipients, which is empty on a public message. */
const isSet = (flag: unknown) => (Array.isArray(flag) ? flag.length > 0 : Boolean(flag));

/** `channels` come from `channelsNamed`. One mark is enough, even if another names a different channel. */
export function isInChannel(channels: readonly string[], event: NewEvent): boolean {
  if (channels.length === 0 || !mayBeText(event)) return false;
  const { type, data } = event;
  const [inChat, wantsTells] = [isChat(event), channels.includes(TELL)];
  for (const field in data) {
    const mark = MARKS.get(field);
    if (mark === undefined || !(inChat || mark === 'name' || mark === 'chatType')) continue;
    const value = data[field];
    if (mark === 'privateFlag' ? wantsTells && isSet(value) : namesAny(channels, value, inChat || mark === 'chatType'))
      return true;
  }
  return wantsTells && spellingOf(type).channel === TELL && namesAny(channels, type, inChat);
}
