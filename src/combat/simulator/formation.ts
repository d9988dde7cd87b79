import { rounded } from '../fields.js';
import type { Fighter } from './lore.js';

const MELEE_JOBS = ['Guardian', 'Duelist'];
const DISTANCES = { melee: 4, spread: 15, stacked: 7 };
const TURNS_PER_ROUND = 0.15;

/** Circles the living around the boss. They close in towards the end of each round, and then spread out again. */
export function takePlaces(boss: Fighter, raid: Fighter[], elapsedMs: number, roundMs: number): void {
  const rounds = elapsedMs / roundMs;
  const closeness = Math.cos(Math.PI * (rounds + 0.15)) ** 4;
  const ranged = DISTANCES.spread + closeness * (DISTANCES.stacked - DISTANCES.spread);
  Object.assign(boss, { x: 0, y: 0 });
  for (const [slot, raider] of raid.entries()) {
    if (raider.hp === 0) continue;
    const distance = MELEE_JOBS.includes(raider.job ?? '') ? DISTANCES.melee : ranged;
    const angle = 2 * Math.PI * (slot / raid.length + rounds * TURNS_PER_ROUND);
    // Adding 0 turns -0, which JSON cannot hold, into 0.
    raider.x = rounded(distance * Math.sin(angle)) + 0;
    raider.y = rounded(-distance * Math.cos(angle)) + 0;
  }
}
