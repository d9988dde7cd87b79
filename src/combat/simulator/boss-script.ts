import { partiesOf } from '../../events/payloads.js';
import type { Arena } from './arena.js';
import { ABILITIES, type Ability, type Fighter, STATUSES } from './lore.js';
import type { Script } from './pull.js';

const CAST_EVERY_MS = 7000;
const CAST_MS = 3000;
const BREAK_MS = 10_000;
/** The boss takes a break as its HP falls below each of these shares. */
const BREAK_HP_SHARES = [0.65, 0.3];
const { quake, searingChant, fallingStar, brand, magmaWave, rebuke, cleanse, swipe } = ABILITIES;
/** What the boss casts in turn, for each number of breaks that it has taken. */
const ROTATIONS = [
  [quake, magmaWave, searingChant, brand],
  [fallingStar, searingChant, quake, fallingStar, brand],
  [magmaWave, fallingStar, searingChant],
];
/** How likely a raid is to fail each mechanic, relative to the others. */
const RISKS = new Map([
  [magmaWave, 0.5],
  [searingChant, 0.25],
  [brand, 0.2],
  [fallingStar, 1.5],
]);
/** A job that is listed more than once is chosen more often. */
const CLUMSY_JOBS = ['Mage', 'Mage', 'Mage', 'Mage', 'Summoner', 'Summoner', 'Duelist', 'Bard'];
const INTERRUPTING_JOBS = ['Duelist', 'Duelist', 'Duelist', 'Guardian', 'Guardian', 'Bard'];
const WIPE_CHANCE_AFTER_DEATH = 0.7;

/** A boss with cast bars, breaks and mechanics that kill. It keeps count of what it did, for checking analyses against. */
export class BossScript implements Script {
  enrageMs = Infinity;
  readonly truth = { breaks: 0, casts: [] as string[], interrupts: [] as string[], dispels: [] as string[] };
  readonly #arena: Arena;
  readonly #boss: Fighter;
  readonly #failChance: number;
  #breakEndsMs: number | undefined;
  #phaseStartMs = 0;
  #casting: Ability | undefined;

  constructor(arena: Arena, boss: Fighter, failChance: number) {
    this.#arena = arena;
    this.#boss = boss;
    this.#failChance = failChance;
  }

  get isTargetable(): boolean {
    return this.#breakEndsMs === undefined;
  }

  act(elapsedMs: number, living: Fighter[]): void {
    if (this.enrageMs < Infinity || this.#takesBreak(elapsedMs)) return;
    const phaseMs = elapsedMs - this.#phaseStartMs;
    if (phaseMs % 3000 === 700 && living[0]) this.#arena.hit(this.#boss, living[0], swipe, 0.5);
    if (phaseMs % CAST_EVERY_MS === CAST_EVERY_MS - CAST_MS) this.#startCast(Math.floor(phaseMs / CAST_EVERY_MS));
    else if (phaseMs % CAST_EVERY_MS === 0 && this.#casting) {
      const hasKilled = this.#finishCast(this.#casting, living);
      this.#casting = undefined;
      if (hasKilled && this.#arena.random.chance(WIPE_CHANCE_AFTER_DEATH)) this.enrageMs = elapsedMs + 2000;
    }
  }

  #takesBreak(elapsedMs: number): boolean {
    const { id, name, hp, maxHp } = this.#boss;
    const begins = this.isTargetable && !this.#casting && hp < maxHp * (BREAK_HP_SHARES[this.truth.breaks] ?? 0);
    if (begins) this.truth.breaks++;
    if (begins || elapsedMs === this.#breakEndsMs) {
      this.#breakEndsMs = begins ? elapsedMs + BREAK_MS : undefined;
      this.#phaseStartMs = elapsedMs;
      this.#arena.emit('targetable', id, { actorId: id, name, targetable: !begins });
    }
    return !this.isTargetable;
  }

  #startCast(turn: number): void {
    const rotation = ROTATIONS[this.truth.breaks] ?? [];
    this.#casting = rotation[turn % rotation.length] ?? quake;
    this.truth.casts.push(this.#casting.actionName);
    this.#arena.cast('cast_start', this.#boss, this.#boss, this.#casting, CAST_MS);
  }

  #pick(living: Fighter[], jobs: string[]): Fighter | undefined {
    return this.#arena.random.pick(jobs.flatMap((job) => living.find((raider) => raider.job === job) ?? []));
  }

  /** Returns whether it killed. */
  #finishCast(ability: Ability, living: Fighter[]): boolean {
    const [arena, boss] = [this.#arena, this.#boss];
    const fails = arena.random.chance(this.#failChance * (RISKS.get(ability) ?? 0));
    const clumsy = this.#pick(living, CLUMSY_JOBS);
    for (const raider of living) arena.move(raider, fails && raider === clumsy ? 3 : 15);
    if (ability === searingChant && !fails) return this.#interrupt(this.#pick(living, INTERRUPTING_JOBS));
    arena.cast('cast', boss, boss, ability);
    if (ability === quake) for (const raider of living) arena.hit(boss, raider, quake, 0.7);
    if (!clumsy) return false;
    if (ability === brand) arena.apply(boss, clumsy, STATUSES.brand);
    if (fails) arena.hit(boss, clumsy, ability);
    else if (ability === brand) this.#dispel(arena.random.pick(living.filter(({ job }) => job === 'Cleric')), clumsy);
    return fails;
  }

  #interrupt(raider: Fighter | undefined): false {
    const boss = this.#boss;
    const stopped = { ...partiesOf(boss, boss, searingChant), reason: raider ? 'interrupted' : 'cancelled' };
    this.#arena.emit('cast_stop', boss.id, stopped);
    if (!raider) return false;
    const other = { otherActionId: searingChant.actionId, otherActionName: searingChant.actionName };
    this.#arena.emit('interrupt', boss.id, { ...partiesOf(raider, boss, rebuke), ...other });
    this.truth.interrupts.push(raider.name);
    return false;
  }

  #dispel(healer: Fighter | undefined, patient: Fighter): void {
    if (!healer) return;
    this.#arena.dispel(healer, patient, cleanse, STATUSES.brand);
    this.truth.dispels.push(healer.name);
  }
}
