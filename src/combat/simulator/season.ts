import { DAY_MS } from '../../common/limits.js';
import { Arena, type SimulatedDeath, type SimulatedEvent } from './arena.js';
import { BossScript } from './boss-script.js';
import { ABILITIES, type Fighter, raiders, SEASON_BOSSES, TRASH_NAME, ZONE } from './lore.js';
import { Pull, RAIDER_DPS } from './pull.js';
import { Random } from './random.js';

interface SeasonOptions {
  seed?: number;
  /** Unix ms at which the first night begins. */
  startAt: number;
  weeks?: number;
  /** Of bosses, spread evenly over the nights. */
  pulls?: number;
  /** About how long a kill takes, without its breaks. */
  pullMs?: number;
  raiderCount?: number;
}

/** What really happened in a boss pull. `casts` are the boss's; `interrupts` and `dispels` name who made each. */
export type PullTruth = BossScript['truth'] & {
  name: string;
  difficulty: number;
  /** From 0. */
  night: number;
  startedAt: number;
  outcome: 'kill' | 'wipe';
  bossHpPercent: number;
  deaths: SimulatedDeath[];
};

export interface SimulatedFight {
  events: SimulatedEvent[];
  /** Absent for trash. */
  truth?: PullTruth;
}

const RAID_DAYS = [0, 2, 5];
const REST_MS = 150_000;
/** Even a boss that the raid knows well catches it out now and then. */
const LEAST_FAIL_CHANCE = 0.03;

function gather(arena: Arena, raid: Fighter[], enemy: Fighter): void {
  for (const raider of raid) {
    raider.hp = raider.maxHp;
    arena.move(raider, 15);
  }
  for (const fighter of [...raid, enemy]) arena.announce(fighter);
}

/** The enemy leaves after the rest, so that a fight's own events show it to be over. */
function rest(arena: Arena, enemy: Fighter): SimulatedEvent[] {
  const events = arena.advance(REST_MS);
  arena.remove(enemy);
  return [...events, ...arena.advance(1000)];
}

function clearTrash(arena: Arena, raid: Fighter[]): SimulatedFight {
  const maxHp = 40_000 * raid.length;
  const mob = { id: `T${arena.now}`, name: TRASH_NAME, hp: maxHp, maxHp, x: 0, y: 0 };
  gather(arena, raid, mob);
  const events: SimulatedEvent[] = [];
  while (mob.hp > 0) {
    for (const raider of raid) arena.hit(raider, mob, ABILITIES.strike);
    events.push(...arena.advance(2500));
  }
  return { events: [...events, ...rest(arena, mob)] };
}

type Attempt = Pick<PullTruth, 'name' | 'difficulty' | 'night'> & { failChance: number; pullMs: number };

function pullBoss(arena: Arena, raid: Fighter[], { failChance, pullMs, ...about }: Attempt): Required<SimulatedFight> {
  const { name, difficulty } = about;
  const maxHp = Math.round((raid.length * RAIDER_DPS * pullMs) / 1000);
  const boss = { id: `B${arena.now}`, name, hp: maxHp, maxHp, x: 0, y: 0 };
  gather(arena, raid, boss);
  const before = arena.advance(3000);
  const startedAt = arena.now;
  const script = new BossScript(arena, boss, failChance);
  arena.deaths = [];
  arena.emit('combat_start', undefined, { mark: 'encounter', name, difficulty, game: ZONE.game });
  const during = [...new Pull(arena, { boss, raid, pets: [], enrageMs: Infinity, script }).play()];
  const outcome = boss.hp === 0 ? 'kill' : 'wipe';
  arena.emit('combat_end', undefined, { mark: 'encounter', name, outcome });
  return {
    truth: {
      ...about,
      ...script.truth,
      startedAt,
      outcome,
      bossHpPercent: (100 * boss.hp) / maxHp,
      deaths: arena.deaths,
    },
    events: [...before, ...during, ...rest(arena, boss)],
  };
}

/**
 * A made-up season, a fight at a time, with the truth about each pull. The raid meets three nights a week, takes the
 * bosses in order from the first each week, and learns as it goes. The same options always give the same season.
 */
export function* simulateSeason(options: SeasonOptions): Generator<SimulatedFight> {
  const { seed = 1, startAt, weeks = 4, pulls = 200, pullMs = 120_000, raiderCount = 8 } = options;
  const arena = new Arena(new Random(seed), startAt);
  const raid = raiders(raiderCount);
  const nights = weeks * RAID_DAYS.length;
  const bosses = SEASON_BOSSES.map((boss) => ({ ...boss, attempts: 0 }));
  let standing = bosses;
  for (let night = 0, pulled = 0; night < nights; night++) {
    const day = 7 * Math.floor(night / RAID_DAYS.length) + (RAID_DAYS[night % RAID_DAYS.length] ?? 0);
    arena.now = Math.max(arena.now, startAt + day * DAY_MS);
    if (night % RAID_DAYS.length === 0) standing = bosses;
    arena.emit('map_change', undefined, ZONE);
    arena.emit('party_change', undefined, { memberIds: raid.map(({ id }) => id) });
    for (let hasTrash = true; pulled < (pulls * (night + 1)) / nights; pulled++) {
      const [boss, ...later] = standing;
      if (!boss) return;
      if (hasTrash) yield clearTrash(arena, raid);
      const { name, difficulty, shareToLearn } = boss;
      const failChance = Math.max(LEAST_FAIL_CHANCE, (1 - boss.attempts++ / (shareToLearn * pulls)) ** 3);
      const fight = pullBoss(arena, raid, { name, difficulty, night, failChance, pullMs });
      hasTrash = fight.truth.outcome === 'kill';
      if (hasTrash && later.length > 0) standing = later;
      yield fight;
    }
  }
}
