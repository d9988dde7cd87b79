import type { Arena, SimulatedEvent } from './arena.js';
import { takePlaces } from './formation.js';
import { ABILITIES, type Ability, type Fighter, STATUSES } from './lore.js';

const TICK_MS = 100;
const TURN_MS = 2500;
const QUAKE_MS = 20_000;
const QUAKE_CAST_MS = 3000;
const SHIELD_TARGETS = 4;
/** Roughly what a raider deals, from which a boss is given the HP to last a pull. */
export const RAIDER_DPS = 4200;

/** What a boss does, in place of the usual round of hits. */
export interface Script {
  isTargetable: boolean;
  /** Replaces the plan's, and may change during the pull. */
  enrageMs: number;
  act(elapsedMs: number, living: Fighter[]): void;
}

interface PullPlan {
  boss: Fighter;
  raid: Fighter[];
  pets: Fighter[];
  /** When the boss starts to kill everyone. Infinite for a pull that the raid wins. */
  enrageMs: number;
  script?: Script;
  /** Adds positions and shields. */
  showcase?: boolean;
}

/** One attempt on the boss, until it or the whole raid is dead. */
export class Pull {
  readonly #arena: Arena;
  readonly #plan: PullPlan;
  #elapsedMs = 0;

  constructor(arena: Arena, plan: PullPlan) {
    this.#arena = arena;
    this.#plan = plan;
  }

  *play(): Generator<SimulatedEvent> {
    const { boss, raid, pets, showcase } = this.#plan;
    for (; boss.hp > 0 && this.#living().length > 0; this.#elapsedMs += TICK_MS) {
      if (showcase) takePlaces(boss, raid, this.#elapsedMs, QUAKE_MS);
      for (const [slot, raider] of raid.entries()) {
        if (raider.hp > 0 && this.#every(TURN_MS, (slot * 300) % TURN_MS)) this.#raiderActs(raider);
      }
      if (this.#every(3000, 1000)) for (const pet of pets) this.#attack(pet, ABILITIES.bite);
      if (boss.hp > 0) this.#bossActs();
      yield* this.#arena.advance(TICK_MS);
    }
  }

  get #isEnraged(): boolean {
    return this.#elapsedMs >= (this.#plan.script ?? this.#plan).enrageMs;
  }

  get #canAttack(): boolean {
    return this.#plan.boss.hp > 0 && this.#plan.script?.isTargetable !== false;
  }

  #every(periodMs: number, offsetMs: number): boolean {
    return this.#elapsedMs % periodMs === offsetMs;
  }

  #living(): Fighter[] {
    return this.#plan.raid.filter((raider) => raider.hp > 0);
  }

  #attack(attacker: Fighter, ability: Ability): void {
    const arena = this.#arena;
    const { boss } = this.#plan;
    if (!this.#canAttack) return;
    arena.cast('cast', attacker, boss, ability);
    arena.hit(attacker, boss, ability, arena.has(attacker, STATUSES.battleHymn) ? 1.15 : 1);
  }

  #raiderActs(raider: Fighter): void {
    const arena = this.#arena;
    const { boss } = this.#plan;
    const turn = Math.floor(this.#elapsedMs / TURN_MS);
    if (this.#plan.showcase && raider.job === 'Cleric' && turn % 8 === 4) {
      const unshielded = this.#living().filter((ally) => !arena.has(ally, STATUSES.aegis));
      for (const ally of unshielded.slice(0, SHIELD_TARGETS)) arena.apply(raider, ally, STATUSES.aegis);
    }
    if (raider.job === 'Cleric' && this.#healIfNeeded(raider)) return;
    if (this.#plan.script && !this.#canAttack) return;
    if (raider.job === 'Guardian' && turn % 12 === 1) arena.apply(raider, raider, STATUSES.bulwark);
    if (raider.job === 'Duelist' && turn % 16 === 6) arena.apply(raider, boss, STATUSES.enfeeble);
    if (raider.job === 'Bard' && turn % 24 === 2) {
      for (const ally of this.#living()) if (arena.random.chance(0.9)) arena.apply(raider, ally, STATUSES.battleHymn);
    }
    if (raider.job === 'Mage') {
      if (arena.has(boss, STATUSES.smoulder)) arena.hit(raider, boss, ABILITIES.smoulder, 1, true);
      else if (arena.random.chance(0.6)) arena.apply(raider, boss, STATUSES.smoulder);
    }
    if (turn === 0 || arena.random.chance(0.95))
      this.#attack(raider, turn % 6 === 5 ? ABILITIES.flourish : ABILITIES.strike);
  }

  /** Returns false if nobody needed the healer. */
  #healIfNeeded(healer: Fighter): boolean {
    const arena = this.#arena;
    const raising = !this.#isEnraged && arena.random.chance(0.3);
    const fallen = raising ? this.#plan.raid.find((raider) => raider.hp === 0) : undefined;
    const hurt = this.#living().filter((raider) => raider.hp < raider.maxHp * 0.85);
    const patients = fallen ? [fallen] : hurt.sort((a, b) => a.hp - b.hp).slice(0, 3);
    const ability = fallen ? ABILITIES.raise : ABILITIES.mend;
    if (patients[0]) arena.cast('cast', healer, patients[0], ability);
    for (const patient of patients) arena.heal(healer, patient, ability);
    return patients.length > 0;
  }

  #bossActs(): void {
    const arena = this.#arena;
    const { boss, script } = this.#plan;
    const living = this.#living();
    if (this.#isEnraged && this.#every(2000, 0)) this.#bossHits(living, ABILITIES.cataclysm);
    else if (script) script.act(this.#elapsedMs, living);
    else if (this.#every(3000, 700)) this.#bossHits(living.slice(0, 1), ABILITIES.swipe);
    else if (this.#every(QUAKE_MS, 14_000)) arena.cast('cast_start', boss, boss, ABILITIES.quake, QUAKE_CAST_MS);
    else if (this.#every(QUAKE_MS, 14_000 + QUAKE_CAST_MS)) this.#bossHits(living, ABILITIES.quake);
    else if (this.#every(9000, 8500)) {
      // Healers never stand in it, so that a pull that is meant to be won is.
      const careless = living.filter((raider) => raider.job !== 'Cleric' && arena.random.chance(0.15));
      this.#bossHits(careless, ABILITIES.emberPool);
      for (const raider of careless) arena.apply(boss, raider, STATUSES.scorched);
    }
  }

  #bossHits(victims: Fighter[], ability: Ability): void {
    const arena = this.#arena;
    const { boss } = this.#plan;
    arena.cast('cast', boss, victims[0] ?? boss, ability);
    for (const victim of victims) {
      const enfeeble = arena.has(boss, STATUSES.enfeeble) ? 0.9 : 1;
      const bulwark = arena.has(victim, STATUSES.bulwark) ? 0.7 : 1;
      const scorched = arena.has(victim, STATUSES.scorched) ? 1.25 : 1;
      arena.hit(boss, victim, ability, enfeeble * bulwark * scorched);
    }
  }
}
