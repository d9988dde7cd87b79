import type { Data } from '../events/event.js';
import { text } from './fields.js';

export type Role = 'player' | 'pet' | 'npc';

/** A log that starts in mid-zone has no `actor` events, but in these games the form of an id gives its role. */
const ID_SHAPES: { pattern: RegExp; game: string; role: Role }[] = [
  { pattern: /^10[0-9A-F]{6}$/, game: 'ffxiv', role: 'player' },
  { pattern: /^40[0-9A-F]{6}$/, game: 'ffxiv', role: 'npc' },
  { pattern: /^Player-\d+-/, game: 'wow', role: 'player' },
  { pattern: /^Pet-\d+-/, game: 'wow', role: 'pet' },
  { pattern: /^(Creature|Vehicle)-\d+-/, game: 'wow', role: 'npc' },
  // Client 3.3.5.
  { pattern: /^0x0[0-9A-F]{15}$/, game: 'wow', role: 'player' },
  { pattern: /^0xF[15]4[0-9A-F]{13}$/, game: 'wow', role: 'pet' },
  { pattern: /^0xF[15][35][0-9A-F]{13}$/, game: 'wow', role: 'npc' },
];

const shapeOf = (id: string) => ID_SHAPES.find((shape) => shape.pattern.test(id));

export function gameOfActor(id: string): string | undefined {
  return shapeOf(id)?.game;
}

export const isGameOfKnownIds = (game: string | undefined) => ID_SHAPES.some((shape) => shape.game === game);

/** `announced` is the merged data of the actor's `actor` events. Returns undefined if the role is unknown. */
export function roleOf(id: string, announced: Data): Role | undefined {
  const { role } = announced;
  if (role === 'player' || role === 'pet' || role === 'npc') return role;
  return text(announced.ownerId) === undefined ? shapeOf(id)?.role : 'pet';
}

/** An actor of unknown role may be a player, and is better shown than hidden. */
export function mayBePlayer(role: Role | undefined): boolean {
  return role === undefined || role === 'player';
}

export function memberIdsOf(partyChange: Data): string[] {
  return Array.isArray(partyChange.memberIds) ? partyChange.memberIds.flatMap((id) => text(id) ?? []) : [];
}

const CARRIED_OVER_KEYS = 'name role ownerId hostile team job jobId level hp maxHp local world npcId raw'.split(' ');

/** Merges an `actor` event into the earlier ones. Only known keys carry over, so that the result stays bounded. */
export function mergeAnnouncements(earlier: Data, later: Data): Data {
  const merged = { ...later };
  for (const key of CARRIED_OVER_KEYS) if (earlier[key] !== undefined) merged[key] ??= earlier[key];
  return merged;
}
