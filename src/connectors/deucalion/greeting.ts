import type { Channel } from '../../events/packet.js';

/** What Deucalion says first: `SERVER HELLO. VERSION: 1.5.0. HOOK STATUS: RECV ON. SEND ON. SEND_LOBBY OFF. …` */
export interface Greeting {
  /** Whether it undoes the game's scrambling of received zone packets. */
  unscrambles: boolean;
  /** Whether every hook that the wanted channels need is off. */
  isDeaf: boolean;
  /** Says which of those hooks are off, if any. */
  problem?: string;
}

const UNSCRAMBLES_SINCE = { major: 1, minor: 2 };

const sendHookOf = (channel: Channel) => (channel === 'lobby' ? 'SEND_LOBBY' : 'SEND');

/** Old versions give no version number, and name fewer hooks or none. A hook that is not named counts as on. */
export function readGreeting(text: string, channels: Channel[]): Greeting {
  const [, major = 0, minor = 0] = /VERSION: (\d+)\.(\d+)/.exec(text)?.map(Number) ?? [];
  const isRecent = (major - UNSCRAMBLES_SINCE.major || minor - UNSCRAMBLES_SINCE.minor) >= 0;
  const isOff = (hook: string) => text.includes(` ${hook} OFF`);
  const needed = ['RECV', ...new Set(channels.map(sendHookOf))];
  const off = needed.filter(isOff);
  const isDeaf = off.length === needed.length;
  const loss = isDeaf ? 'it sees no packets' : 'some packets are missing';
  const problem = `Deucalion's hooks are off (${off.join(', ')}), so ${loss}. After a game patch, update the tool that loads it.`;
  return { unscrambles: isRecent && !isOff('CREATE_TARGET'), isDeaf, problem: off.length > 0 ? problem : undefined };
}
