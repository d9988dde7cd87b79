import type { EventInput } from '../../events/event.js';
import type { Outcome, Payloads } from '../../events/payloads.js';
import { neutralEvent } from '../neutral-event.js';
import { lineLogEvent } from './other-lines.js';
import { SPECIALIZATIONS } from './specializations.js';
import { isHostile, isPlayer, type WowUnit } from './units.js';
import type { WowLine } from './wow-line.js';
import type { WowState } from './wow-state.js';

const GAME = 'wow';
/** The largest arena match is five against five. */
const MAX_ARENA_PLAYERS = 10;
/** The arenas of the Classic clients, which write no line for a match's start or end. */
const CLASSIC_ARENA_IDS = new Set([559, 562, 572, 617, 618, 980, 1134]);
const AURA = /([A-Za-z]+-[\w-]+),(\d+)/g;

function start(line: WowLine, data: Payloads['combat_start']): EventInput[] {
  return [neutralEvent('combat_start', line.timestamp, undefined, { ...data, game: GAME })];
}

function end(line: WowLine, data: Payloads['combat_end']): EventInput[] {
  return [neutralEvent('combat_end', line.timestamp, undefined, data)];
}

const outcomeOf = (won: boolean): Outcome => (won ? 'kill' : 'wipe');

function decodeEncounterStart(line: WowLine): EventInput[] {
  const boss = { bossId: line.integer(1), difficulty: line.integer(3), groupSize: line.integer(4) };
  return start(line, { mark: 'encounter', name: line.text(2), ...boss });
}

function decodeEncounterEnd(line: WowLine): EventInput[] {
  return end(line, { mark: 'encounter', name: line.text(2), outcome: outcomeOf(line.integer(5) === 1) });
}

function decodeArenaStart(line: WowLine, state: WowState): EventInput[] {
  const name = line.text(3);
  state.teams = [];
  state.inRound = name?.includes('Shuffle');
  // Solo Shuffle changes the teams every round, so each unit's side is announced again.
  state.announced.clear();
  return start(line, { mark: 'arena', name, territoryId: line.integer(1) });
}

/** A Solo Shuffle round is over when a player dies, and that player's team has lost. */
export function endOfRound(death: WowLine, victim: WowUnit, state: WowState): EventInput[] {
  if (!state.inRound || !isPlayer(victim.id)) return [];
  const teams = new Map(state.teams);
  const [ours, theirs] = [teams.get(state.localId ?? ''), teams.get(victim.id ?? '')];
  const won = ours === undefined || theirs === undefined ? isHostile(victim) : ours !== theirs;
  state.inRound = false;
  state.teams = undefined;
  return end(death, { mark: 'arena', outcome: won === undefined ? 'unknown' : outcomeOf(won) });
}

/** The outcome is from the point of view of the player who wrote the log. */
function decodeArenaEnd(line: WowLine, state: WowState): EventInput[] {
  const winner = line.integer(1);
  const teams = new Map(state.teams);
  const team = teams.get(state.localId ?? '');
  // In Solo Shuffle the line names the winner of no particular round.
  const decided = team !== undefined && !state.inRound && (winner === 0 || winner === 1);
  state.inRound = false;
  state.teams = undefined;
  return end(line, { mark: 'arena', outcome: decided ? outcomeOf(team === winner) : 'unknown' });
}

function decodeKeyStart(line: WowLine, state: WowState): EventInput[] {
  // A key that is re-entered resumes here, without the `actor` events since the change of zone.
  state.announced.clear();
  return start(line, { mark: 'key', name: `${line.text(1)} +${line.integer(4)}`, territoryId: line.integer(2) });
}

/** An uncompleted Mythic+ key was abandoned or reset, so it does not count as a wipe. */
function decodeKeyEnd(line: WowLine): EventInput[] {
  return end(line, { mark: 'key', outcome: line.integer(2) === 1 ? 'kill' : 'unknown' });
}

function decodeZone(line: WowLine, state: WowState): EventInput[] {
  const to = line.integer(1);
  const data = {
    from: state.zoneId,
    to,
    name: line.text(2),
    game: GAME,
    arena: CLASSIC_ARENA_IDS.has(to) || undefined,
  };
  if (state.zoneId !== undefined && state.zoneId !== to) {
    state.teams = undefined;
    state.inRound = false;
  }
  state.zoneId = to;
  // Emit `actor` events again in the new zone, because readers forget the previous zone's actors.
  state.announced.clear();
  return [neutralEvent('map_change', line.timestamp, undefined, data)];
}

/** The game writes this for each player when a fight starts. The last list holds their current auras, without names. */
function decodeCombatant(line: WowLine, state: WowState): EventInput[] {
  const actorId = line.guid(1) ?? line.fail(1, 'a GUID');
  const team = line.integer(2);
  const firstList = line.fields.findIndex((field) => /^[[(]/.test(field));
  const jobId = line.positive((firstList < 0 ? line.fields.length : firstList) - 1);
  if (state.teams && state.teams.length < MAX_ARENA_PLAYERS) state.teams.push([actorId, team]);

  const details = line.fields.slice(3).join(',');
  const auras = [...details.slice(details.lastIndexOf('[')).matchAll(AURA)];
  const job = SPECIALIZATIONS.get(jobId ?? 0);
  return [
    neutralEvent('actor', line.timestamp, actorId, { actorId, role: 'player', job, jobId, team: state.teams && team }),
    ...auras.map(([, sourceId, statusId = '']) =>
      neutralEvent('status_gain', line.timestamp, actorId, { sourceId, targetId: actorId, statusId }),
    ),
    lineLogEvent(line, actorId, { actorId, team, details }),
  ];
}

/** Decodes a boss's announcement, removing the game's markup for colours, icons and links. */
function decodeEmote(line: WowLine): EventInput[] {
  const text = line.text(5) ?? '';
  const message = text.replace(/\|c[\da-f]{8}|\|T[^|]*\|t|\|H[^|]*\|h|\|[hr]/gi, '').trim();
  const data = { channel: 'npc_announcement', sender: line.text(2) ?? '', message };
  return [neutralEvent('chat', line.timestamp, undefined, message === text ? data : { ...data, original: text })];
}

/** Decoders for the lines that do not start with a source and a target. */
export const FIGHT_DECODERS = new Map<string, (line: WowLine, state: WowState) => EventInput[]>([
  ['ENCOUNTER_START', decodeEncounterStart],
  ['ENCOUNTER_END', decodeEncounterEnd],
  ['ARENA_MATCH_START', decodeArenaStart],
  ['ARENA_MATCH_END', decodeArenaEnd],
  ['CHALLENGE_MODE_START', decodeKeyStart],
  ['CHALLENGE_MODE_END', decodeKeyEnd],
  ['ZONE_CHANGE', decodeZone],
  ['COMBATANT_INFO', decodeCombatant],
  ['EMOTE', decodeEmote],
]);
