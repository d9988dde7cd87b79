// A match between two teams of players. It has no boss.
import type { Outcome } from '../../events/payloads.js';
import { numeric } from '../fields.js';
import type { Participants, Team } from '../summary.js';
import type { Scene } from './scene.js';

type Player = Participants['players'][number];

/**
 * The game's team numbers decide where it gives them. Otherwise a player is on the side on which they first fought,
 * since mind control turns a player hostile for a while.
 */
export function withTeams(players: Player[], scene: Scene, startedAsOurs: (id: string) => boolean): Player[] {
  const numberOf = (id: string | undefined) => numeric(scene.announced(id ?? '').team);
  const ours = numberOf(scene.localId);
  return players.map((player) => {
    const number = numberOf(player.id);
    const isOurs = ours === undefined || number === undefined ? startedAsOurs(player.id) : number === ours;
    return { ...player, team: isOurs ? 'ours' : 'theirs' };
  });
}

/**
 * The result of a match that the game gave none. A team that is all dead has lost. The rest of a beaten team often
 * leaves instead of dying, so once the arena has been left, the team with more dead has lost.
 */
export function matchOutcome(players: Player[], deadIds: string[], wasLeft: boolean): Outcome {
  const lossesOf = (side: Team) => {
    const team = players.filter((player) => player.team === side);
    const dead = team.filter(({ id }) => deadIds.includes(id)).length;
    return { dead, isWiped: dead > 0 && dead === team.length };
  };
  const [ours, theirs] = [lossesOf('ours'), lossesOf('theirs')];
  if (ours.isWiped !== theirs.isWiped) return theirs.isWiped ? 'kill' : 'wipe';
  if (!wasLeft || ours.dead === theirs.dead) return 'unknown';
  return theirs.dead > ours.dead ? 'kill' : 'wipe';
}
