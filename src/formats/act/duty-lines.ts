import type { EventInput } from '../../events/event.js';
import { neutralEvent } from '../neutral-event.js';
import type { ActLine } from './act-line.js';
import { type ActState, resolveName } from './act-state.js';
import { GAME } from './ffxiv.js';
import { lineLogEvent } from './other-lines.js';

const VICTORIES = [0x40000002, 0x40000003];
const FADE_OUT = 0x40000005;
/** The fade-in command has two values because patch 6.2 renumbered it. */
const FADE_INS = [0x4000000f, 0x40000010];
/** A fade-in this soon after a fade-out belongs to the same wipe. It usually takes 3 s. */
const FADE_MS = 20_000;

export function decodeZone(line: ActLine, state: ActState): EventInput[] {
  line.require(3);
  const data = { from: state.zoneId, to: line.requiredHex(2), name: resolveName(line.text(3), state), game: GAME };
  state.zoneId = data.to;
  state.listedIds = [];
  return [neutralEvent('map_change', line.timestamp, undefined, data)];
}

export function decodeDirector(line: ActLine, state: ActState): EventInput[] {
  const command = line.requiredHex(3);
  const fading = Math.abs(line.timestamp - state.wipedAt) < FADE_MS;
  const wiped = command === FADE_OUT || (FADE_INS.includes(command) && !fading);
  if (wiped) state.wipedAt = line.timestamp;
  else if (!VICTORIES.includes(command)) return [lineLogEvent(line)];
  return [neutralEvent('combat_end', line.timestamp, undefined, { mark: 'duty', outcome: wiped ? 'wipe' : 'kill' })];
}

/** ACT also writes this line when only its own combat flag changes, so compare the game's flag with the last one. */
export function decodeCombatFlag(line: ActLine, state: ActState): EventInput[] {
  const inCombat = line.requiredHex(3) !== 0;
  const changed = state.inCombat === undefined ? inCombat || line.hex(5) === 1 : inCombat !== state.inCombat;
  state.inCombat = inCombat;
  if (!changed) return [lineLogEvent(line)];
  return inCombat
    ? [neutralEvent('combat_start', line.timestamp, undefined, { mark: 'flag', game: GAME })]
    : [neutralEvent('combat_end', line.timestamp, undefined, { mark: 'flag' })];
}

export function decodeHiddenName(line: ActLine, state: ActState): EventInput[] {
  const key = line.text(4);
  const name = line.text(5);
  // Skip long texts: they are dialogue, which no other line refers to by key.
  if (key && name && key.length + name.length < 128) state.hiddenNames.set(key, name);
  return [lineLogEvent(line)];
}
