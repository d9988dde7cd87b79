import type { Data, EventInput } from '../../events/event.js';
import { type Payloads, partiesOf } from '../../events/payloads.js';
import { ABILITIES, type Ability, type Fighter, type SimulatedStatus, STATUSES } from './lore.js';
import type { Random } from './random.js';

export type SimulatedEvent = EventInput & { timestamp: number; data: Data };

export type SimulatedDeath = Pick<Fighter, 'name' | 'x' | 'y'> & { ability: string };

const CRITICAL_CHANCE = 0.22;
const LOCAL_ID = 'P1';

/** Turns what fighters do into events, and keeps their HP and statuses true to those events. */
export class Arena {
  readonly random: Random;
  now: number;
  /** Of raiders, in order. */
  deaths: SimulatedDeath[] = [];
  #events: SimulatedEvent[] = [];
  readonly #statuses = new Map<string, { source: Fighter; target: Fighter; status: SimulatedStatus; endsAt: number }>();

  constructor(random: Random, now: number) {
    this.random = random;
    this.now = now;
  }

  /** Moves the clock on, and hands over what happened before. */
  advance(ms: number): SimulatedEvent[] {
    const events = this.#events;
    this.#events = [];
    this.now += ms;
    this.#dropStatuses(({ endsAt }) => endsAt <= this.now);
    return events;
  }

  emit<Type extends keyof Payloads>(type: Type, subject: string | undefined, data: Payloads[Type]): void {
    this.#events.push({ type, timestamp: this.now, subject, data });
  }

  announce({ id, name, job, ownerId, hp, maxHp, x, y }: Fighter): void {
    const role = ownerId ? 'pet' : job ? 'player' : 'npc';
    this.emit('actor', id, {
      actorId: id,
      name,
      role,
      job,
      ownerId,
      hp,
      maxHp,
      x,
      y,
      local: id === LOCAL_ID || undefined,
    });
  }

  /** To somewhere about this far from the middle. */
  move(fighter: Fighter, distance: number): void {
    const angle = 2 * Math.PI * this.random.next();
    // Adding 0 turns -0, which JSON cannot hold, into 0.
    fighter.x = Math.round(distance * Math.cos(angle)) + 0;
    fighter.y = Math.round(distance * Math.sin(angle)) + 0;
  }

  remove(fighter: Fighter): void {
    this.#dropStatuses(({ target }) => target === fighter);
    this.emit('actor_removed', fighter.id, { actorId: fighter.id, name: fighter.name });
  }

  cast(type: 'cast' | 'cast_start', source: Fighter, target: Fighter, ability: Ability, durationMs?: number): void {
    const { actionId, actionName } = ability;
    this.emit(type, source.id, {
      ...partiesOf(source, target),
      actionId,
      actionName,
      durationMs,
      x: source.x,
      y: source.y,
    });
  }

  hit(source: Fighter, target: Fighter, { actionId, actionName, power }: Ability, scale = 1, periodic = false): void {
    if (target.hp === 0) return;
    const critical = target.job === undefined && this.random.chance(CRITICAL_CHANCE);
    const amount = this.random.around(power * scale * (critical ? 1.5 : 1));
    const overkill = amount > target.hp ? amount - target.hp : undefined;
    const health = this.#changeHp(target, -amount);
    const parties = partiesOf(source, target);
    const absorbed = this.#spendShield(target);
    const effect = { actionId, actionName, amount, critical, periodic, overkill, ...(absorbed && { absorbed }) };
    this.emit('damage', target.id, { ...parties, ...effect, ...health });
    if (target.hp > 0) return;
    this.emit('death', target.id, parties);
    if (target.job) this.deaths.push({ name: target.name, ability: actionName, x: target.x, y: target.y });
    this.#dropStatuses((held) => held.target === target);
  }

  heal(source: Fighter, target: Fighter, { actionId, actionName, power }: Ability): void {
    const amount = this.random.around(power);
    const overheal = Math.max(0, target.hp + amount - target.maxHp);
    const effect = { actionId, actionName, amount, critical: false, periodic: false, overheal };
    this.emit('heal', target.id, { ...partiesOf(source, target), ...effect, ...this.#changeHp(target, amount) });
  }

  apply(source: Fighter, target: Fighter, status: SimulatedStatus): void {
    if (target.hp === 0) return;
    const endsAt = this.now + status.durationMs;
    this.#statuses.set(`${target.id} ${status.statusId}`, { source, target, status, endsAt });
    this.emit('status_gain', target.id, { ...partiesOf(source, target), ...status });
  }

  dispel(source: Fighter, target: Fighter, ability: Ability, status: SimulatedStatus): void {
    const { statusId, statusName, debuff } = status;
    this.emit('dispel', target.id, { ...partiesOf(source, target, ability), statusId, statusName, debuff });
    this.#dropStatuses((held) => held.target === target && held.status === status);
  }

  has(target: Fighter, status: SimulatedStatus): boolean {
    return this.#statuses.has(`${target.id} ${status.statusId}`);
  }

  /** A shield takes its share on top of a hit, so that a raid plays out the same with shields and without. */
  #spendShield(target: Fighter): number | undefined {
    const shield = this.#statuses.get(`${target.id} ${STATUSES.aegis.statusId}`);
    if (!shield) return undefined;
    const { power: amount, ...action } = ABILITIES.aegis;
    this.emit('absorb', target.id, { ...partiesOf(shield.source, target, action), amount });
    this.#dropStatuses((held) => held === shield);
    return amount;
  }

  #changeHp(fighter: Fighter, change: number) {
    const from = fighter.hp;
    fighter.hp = Math.min(fighter.maxHp, Math.max(0, from + change));
    if (fighter.id === LOCAL_ID && fighter.hp !== from) {
      this.#events.push({ type: 'hp_change', timestamp: this.now, data: { from, to: fighter.hp, max: fighter.maxHp } });
    }
    return { hpAfter: fighter.hp, maxHp: fighter.maxHp, x: fighter.x, y: fighter.y };
  }

  #dropStatuses(isOver: (held: { target: Fighter; status: SimulatedStatus; endsAt: number }) => boolean): void {
    for (const [key, held] of this.#statuses) {
      if (!isOver(held)) continue;
      this.#statuses.delete(key);
      const { statusId, statusName } = held.status;
      this.emit('status_loss', held.target.id, { ...partiesOf(held.source, held.target), statusId, statusName });
    }
  }
}
