import { Arena, type SimulatedEvent } from './arena.js';
import { BANTER, BOSS_NAME, type Fighter, raiders, STATUSES, ZONE } from './lore.js';
import { Pull, RAIDER_DPS } from './pull.js';
import { Random } from './random.js';

interface RaidOptions {
  seed?: number;
  /** Unix ms of the first event. */
  startAt: number;
  /** May be infinite. Every third pull is a kill, and the others are wipes. */
  pulls?: number;
  /** About how long a kill takes. */
  pullMs?: number;
  raiderCount?: number;
  /** Adds positions and shields, for people to look at. The fights play out the same. */
  showcase?: boolean;
}

const PULLS_PER_KILL = 3;
const COUNTDOWN_MS = 3000;
const REST_MS = 8000;

function petOf(owner: Fighter): Fighter {
  return { id: `${owner.id}-pet`, name: 'Cinder Sprite', ownerId: owner.id, hp: 1, maxHp: 1 };
}

function say(arena: Arena, raid: Fighter[], lines: string[]): void {
  const sender = arena.random.pick(raid)?.name ?? '';
  arena.emit('chat', undefined, { channel: 'party', sender, message: arena.random.pick(lines) ?? '' });
}

/** A made-up raid night in the game-neutral types, in time order. The same options always give the same events. */
export function* simulateRaid(options: RaidOptions): Generator<SimulatedEvent> {
  const { seed = 1, startAt, pulls = PULLS_PER_KILL, pullMs = 60_000, raiderCount = 8, showcase } = options;
  const arena = new Arena(new Random(seed), startAt);
  const raid = raiders(raiderCount);
  const pets = raid.filter((raider) => raider.job === 'Summoner').map(petOf);
  arena.emit('map_change', undefined, ZONE);
  arena.emit('party_change', undefined, { memberIds: raid.map((raider) => raider.id) });

  for (let pull = 1; pull <= pulls; pull++) {
    const maxHp = Math.round((raiderCount * RAIDER_DPS * pullMs) / 1000);
    const boss = { id: `B${pull}`, name: BOSS_NAME, hp: maxHp, maxHp };
    for (const raider of raid) raider.hp = raider.maxHp;
    for (const fighter of [...raid, ...pets, boss]) arena.announce(fighter);
    for (const raider of raid) if (!arena.has(raider, STATUSES.wellFed)) arena.apply(raider, raider, STATUSES.wellFed);
    say(arena, raid, BANTER.before);
    yield* arena.advance(COUNTDOWN_MS);

    const attempt = pull % PULLS_PER_KILL;
    const enrageMs = attempt === 0 ? Infinity : arena.random.around((pullMs * attempt) / PULLS_PER_KILL);
    arena.emit('combat_start', undefined, { mark: 'encounter', name: BOSS_NAME, game: ZONE.game });
    yield* new Pull(arena, { boss, raid, pets, enrageMs, showcase }).play();
    const outcome = boss.hp === 0 ? 'kill' : 'wipe';
    arena.emit('combat_end', undefined, { mark: 'encounter', name: BOSS_NAME, outcome });
    yield* arena.advance(REST_MS / 2);
    arena.remove(boss);
    say(arena, raid, BANTER[outcome]);
    yield* arena.advance(REST_MS / 2);
  }
}
