/** The event type and game-neutral channel name of a line in FFXIV's chat log. */
export interface ChatChannel {
  type: 'chat' | 'battle_text';
  channel: string;
  /** A tell that the local player sent. The game names its recipient as the sender. */
  outgoing?: true;
}

type Row = [code: number, xivChatType: string, channel: string];

/** The higher bits of a chat type say who spoke to whom. */
const CODE_BITS = 0x7f;
const TELL_OUTGOING = 0x0c;
const BATTLE_TEXT = { first: 0x29, last: 0x31 };
const GAME_MASTER = { first: 0x51, last: 0x5e };
const EIGHT = [1, 2, 3, 4, 5, 6, 7, 8];

const ROWS: Row[] = [
  [0x00, 'None', 'none'],
  [0x01, 'Debug', 'debug'],
  [0x02, 'Urgent', 'urgent'],
  [0x03, 'Notice', 'notice'],
  [0x0a, 'Say', 'say'],
  [0x0b, 'Shout', 'shout'],
  [TELL_OUTGOING, 'TellOutgoing', 'tell'],
  [0x0d, 'TellIncoming', 'tell'],
  [0x0e, 'Party', 'party'],
  [0x0f, 'Alliance', 'alliance'],
  ...EIGHT.map((n): Row => [0x0f + n, `Ls${n}`, `linkshell${n}`]),
  [0x18, 'FreeCompany', 'free_company'],
  [0x1b, 'NoviceNetwork', 'novice_network'],
  [0x1c, 'CustomEmote', 'emote'],
  [0x1d, 'StandardEmote', 'emote'],
  [0x1e, 'Yell', 'yell'],
  [0x20, 'CrossParty', 'party'],
  [0x24, 'PvPTeam', 'pvp_team'],
  ...EIGHT.map((n): Row => [n === 1 ? 0x25 : 0x63 + n, `CrossLinkShell${n}`, `cross_linkshell${n}`]),
  [0x29, 'Damage', 'damage'],
  [0x2a, 'Miss', 'miss'],
  [0x2b, 'Action', 'action'],
  [0x2c, 'Item', 'item'],
  [0x2d, 'Healing', 'healing'],
  [0x2e, 'GainBuff', 'buff_gain'],
  [0x2f, 'GainDebuff', 'debuff_gain'],
  [0x30, 'LoseBuff', 'buff_loss'],
  [0x31, 'LoseDebuff', 'debuff_loss'],
  [0x36, 'GlamourNotifications', 'glamour'],
  [0x37, 'Alarm', 'alarm'],
  [0x38, 'Echo', 'echo'],
  [0x39, 'SystemMessage', 'system'],
  [0x3a, 'SystemError', 'battle_system'],
  [0x3b, 'GatheringSystemMessage', 'gathering_system'],
  [0x3c, 'ErrorMessage', 'error'],
  [0x3d, 'NPCDialogue', 'npc_dialogue'],
  [0x3e, 'LootNotice', 'loot'],
  [0x40, 'Progress', 'progress'],
  [0x41, 'LootRoll', 'loot_roll'],
  [0x42, 'Crafting', 'crafting'],
  [0x43, 'Gathering', 'gathering'],
  [0x44, 'NPCDialogueAnnouncements', 'npc_announcement'],
  [0x45, 'FreeCompanyAnnouncement', 'free_company_announcement'],
  [0x46, 'FreeCompanyLoginLogout', 'free_company_login'],
  [0x47, 'RetainerSale', 'retainer_sale'],
  [0x48, 'PeriodicRecruitmentNotification', 'party_finder'],
  [0x49, 'Sign', 'sign'],
  [0x4a, 'RandomNumber', 'random_number'],
  [0x4b, 'NoviceNetworkSystem', 'novice_network_notice'],
  [0x4c, 'Orchestrion', 'orchestrion'],
  [0x4d, 'PvpTeamAnnouncement', 'pvp_team_announcement'],
  [0x4e, 'PvpTeamLoginLogout', 'pvp_team_login'],
  [0x4f, 'MessageBook', 'message_book'],
  [0x50, 'GmTell', 'tell'],
];

/** Our names for the channels, Dalamud's, and those that players use. */
export const CHANNEL_SPELLINGS: (readonly [spelling: string, channel: string])[] = [
  ...ROWS.flatMap(([, name, channel]) => [name, channel].map((spelling) => [spelling, channel] as const)),
  ...EIGHT.flatMap((n) => ['CWLS', 'CrossWorldLinkshell'].map((name) => [name + n, `cross_linkshell${n}`] as const)),
  ['FC', 'free_company'],
  ['GM', 'game_master'],
];

const CHANNEL_OF_CODE = new Map(ROWS.map(([code, , channel]) => [code, channel]));
const CODE_OF_NAME = new Map(ROWS.map(([code, name]) => [name.toLowerCase(), code]));

const within = (code: number, range: { first: number; last: number }) => code >= range.first && code <= range.last;

function channelOfCode(chatType: number): ChatChannel {
  const code = chatType & CODE_BITS;
  return {
    type: within(code, BATTLE_TEXT) ? 'battle_text' : 'chat',
    channel: CHANNEL_OF_CODE.get(code) ?? (within(code, GAME_MASTER) ? 'game_master' : `channel_${code}`),
    ...(code === TELL_OUTGOING && { outgoing: true }),
  };
}

/** Takes an `XivChatType` as a number, decimal digits or a name in any case. An unknown name is only lower-cased. */
export function chatChannel(chatType: number | string): ChatChannel {
  if (typeof chatType === 'number' || /^\d+$/.test(chatType)) return channelOfCode(Number(chatType));
  const name = chatType.toLowerCase();
  const code = CODE_OF_NAME.get(name);
  return code === undefined ? { type: 'chat', channel: name } : channelOfCode(code);
}

/** DalamudMCP's name for a channel. A channel that FFXIV does not have keeps its name. */
export function xivChatType(channel: string, outgoing: boolean): string {
  return ROWS.find(([code, , name]) => name === channel && (code === TELL_OUTGOING) === outgoing)?.[1] ?? channel;
}

/** A chat type that is given as a number, by its name if it has one. */
export function namedChatType(chatType: string): string {
  if (!/^\d+$/.test(chatType)) return chatType;
  return ROWS.find(([code]) => code === (Number(chatType) & CODE_BITS))?.[1] ?? chatType;
}

/** Takes our name for a channel, or whatever `chatChannel` takes. */
export const isBattleChannel = (name: string) => chatChannel(xivChatType(name, false)).type === 'battle_text';
