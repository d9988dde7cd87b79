import { simulateSeason } from '../../src/combat/simulator/season.js';
import { at, death, end, hit, start, T0 } from '../combat/split.js';

export const HOUR = 3600;

/** Records a simulated season, and returns the truth about its boss pulls. */
export async function recordSeason({ push, recorder }, options = {}) {
  const fights = [...simulateSeason({ startAt: T0, ...options })];
  const events = fights.flatMap((fight) => fight.events);
  for (let from = 0; from < events.length; from += 5000) await push(events.slice(from, from + 5000));
  await recorder.upkeep.settle();
  return fights.flatMap(({ truth }) => truth ?? []);
}

/** A marked pull of 20 s that leaves the boss at `hp` percent. In a wipe, Ann dies first. */
export const bossPull = (seconds, hp, { name = 'Ogre', ...about } = {}, during = []) => [
  start(seconds, 'encounter', { name, ...about }),
  hit(seconds + 1, 'Ann', 'Ogre', 1, { targetName: name, hpAfter: hp, maxHp: 100 }),
  ...during,
  ...(hp > 0
    ? [hit(seconds + 19, 'Ogre', 'Ann', 9, { sourceName: name, hpAfter: 0 }), death(seconds + 19, 'Ann')]
    : []),
  end(seconds + 20, 'encounter', hp > 0 ? 'wipe' : 'kill'),
  at(seconds + 40, 'note'),
];

export const trashPull = (seconds) => [
  at(seconds, 'actor', { actorId: 'Rat', name: 'Rat', role: 'npc' }),
  hit(seconds, 'Ann', 'Rat', 5, { hpAfter: 0, maxHp: 5 }),
  death(seconds + 1, 'Rat'),
  at(seconds + 40, 'note'),
];
