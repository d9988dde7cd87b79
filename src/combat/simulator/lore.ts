// Everyone and everything in the simulated raid is made up.

export interface Ability {
  actionId: string;
  actionName: string;
  power: number;
}

export interface SimulatedStatus {
  statusId: string;
  statusName: string;
  durationMs: number;
  debuff?: boolean;
}

export interface Fighter {
  id: string;
  name: string;
  job?: string;
  ownerId?: string;
  hp: number;
  maxHp: number;
  /** Only a season and a showcase have positions. */
  x?: number;
  y?: number;
}

const ability = (actionId: string, actionName: string, power: number): Ability => ({ actionId, actionName, power });

export const ABILITIES = {
  strike: ability('101', 'Strike', 9000),
  flourish: ability('102', 'Flourish', 21_000),
  smoulder: ability('103', 'Smoulder', 2000),
  bite: ability('104', 'Bite', 3000),
  mend: ability('105', 'Mend', 26_000),
  raise: ability('106', 'Raise', 40_000),
  rebuke: ability('107', 'Rebuke', 0),
  cleanse: ability('108', 'Cleanse', 0),
  aegis: ability('109', 'Aegis', 8000),
  swipe: ability('901', 'Swipe', 24_000),
  quake: ability('902', 'Quake', 42_000),
  emberPool: ability('903', 'Ember Pool', 70_000),
  cataclysm: ability('904', 'Cataclysm', 85_000),
  magmaWave: ability('905', 'Magma Wave', 150_000),
  searingChant: ability('906', 'Searing Chant', 150_000),
  brand: ability('907', 'Brand', 150_000),
  fallingStar: ability('908', 'Falling Star', 150_000),
};

export const STATUSES = {
  wellFed: { statusId: '1', statusName: 'Well Fed', durationMs: 1_800_000 },
  bulwark: { statusId: '2', statusName: 'Bulwark', durationMs: 10_000 },
  battleHymn: { statusId: '3', statusName: 'Battle Hymn', durationMs: 20_000 },
  smoulder: { statusId: '4', statusName: 'Smoulder', durationMs: 24_000, debuff: true },
  enfeeble: { statusId: '5', statusName: 'Enfeeble', durationMs: 8000, debuff: true },
  scorched: { statusId: '6', statusName: 'Scorched', durationMs: 30_000, debuff: true },
  brand: { statusId: '7', statusName: 'Brand', durationMs: 12_000, debuff: true },
  aegis: { statusId: '8', statusName: 'Aegis', durationMs: 15_000 },
} satisfies Record<string, SimulatedStatus>;

const PARTY = [
  ['Oren Flint', 'Guardian'],
  ['Mira Thorn', 'Cleric'],
  ['Tavi Reed', 'Summoner'],
  ['Juno Pike', 'Mage'],
  ['Bram Holt', 'Duelist'],
  ['Sela Wick', 'Cleric'],
  ['Kit Larkin', 'Bard'],
  ['Nell Ashby', 'Summoner'],
] as const;

/** Past eight, the party repeats with numbered names. */
export function raiders(count: number): Fighter[] {
  return Array.from({ length: count }, (_, index) => {
    const [name, job] = PARTY[index % PARTY.length] ?? PARTY[0];
    const party = Math.floor(index / PARTY.length);
    const maxHp = job === 'Guardian' ? 160_000 : 100_000;
    return { id: `P${index + 1}`, name: party === 0 ? name : `${name} ${party + 1}`, job, hp: maxHp, maxHp };
  });
}

export const ZONE = { to: 1, name: 'The Simulated Caldera', game: 'simulated' };
export const BOSS_NAME = 'Simulated Colossus';

/** `shareToLearn` is the share of a season's pulls after which the raid has mastered the boss. */
export const SEASON_BOSSES = [
  { name: 'Ashen Warden', difficulty: 1, shareToLearn: 0.08 },
  { name: 'Ashen Warden', difficulty: 2, shareToLearn: 0.25 },
  { name: 'Molten Regent', difficulty: 2, shareToLearn: 1.35 },
];
export const TRASH_NAME = 'Slag Hound';

export const BANTER = {
  before: ['Ready?', 'Food up, pulling in five.', 'Watch the pools this time.'],
  wipe: ['My bad, I stood in it.', 'We need more mitigation for Quake.', 'Again, that was closer.'],
  kill: ['Finally!', 'Well played, all.'],
};
