import { z } from 'zod';
import type { Role } from '../roles.js';

const MAX_ACTORS = 256;
const MAX_FOES = 4;

const fighterSchema = z.object({
  id: z.string(),
  name: z.string().optional(),
  role: z.enum(['player', 'npc']).optional(),
  /** The first actors that it traded blows with while neither had a role. */
  foeIds: z.array(z.string()),
  deaths: z.number(),
});

export const sidesSchema = z.array(fighterSchema);

/** An actor whose role no `actor` event gives. */
export type Fighter = z.infer<typeof fighterSchema>;
export type Side = NonNullable<Fighter['role']>;

export const asSide = (role: unknown): Side | undefined => (role === 'player' || role === 'npc' ? role : undefined);

export const opposing = (role: Role | undefined): Side | undefined => role && (role === 'npc' ? 'player' : 'npc');

/** The roles of one fight's undeclared actors. Whoever trades blows with an enemy is a player, and the other way round. */
export class Sides {
  /** Whether anything has changed since `save`. */
  isChanged = false;
  readonly #fighters: Map<string, Fighter>;
  readonly #onSettled: (fighter: Fighter, earlier: Side | undefined) => void;

  constructor(saved: Fighter[], onSettled: (fighter: Fighter, earlier: Side | undefined) => void) {
    this.#fighters = new Map(saved.map((fighter) => [fighter.id, fighter]));
    this.#onSettled = onSettled;
  }

  roleOf(id: string): Side | undefined {
    return this.#fighters.get(id)?.role;
  }

  /** To make room it forgets the earliest enemy. Undefined if there is none. */
  meet(id: string, name: string | undefined): Fighter | undefined {
    const known = this.#fighters.get(id);
    if (known) return known;
    if (this.#fighters.size >= MAX_ACTORS) {
      const enemy = [...this.#fighters.values()].find(({ role }) => role === 'npc');
      if (!enemy) return undefined;
      this.#fighters.delete(enemy.id);
    }
    const fighter: Fighter = { id, name, foeIds: [], deaths: 0 };
    this.#fighters.set(id, fighter);
    this.isChanged = true;
    return fighter;
  }

  /** Gives an actor a role, and the opposite one to those that it fought earlier. */
  settle(fighter: Fighter | undefined, role: Side | undefined): void {
    if (!fighter || !role || fighter.role === role) return;
    const { role: earlier, foeIds } = fighter;
    [fighter.role, fighter.foeIds, this.isChanged] = [role, [], true];
    this.#onSettled(fighter, earlier);
    for (const other of this.#fighters.values()) {
      if (!other.role && (foeIds.includes(other.id) || other.foeIds.includes(fighter.id)))
        this.settle(other, opposing(role));
    }
  }

  /** Notes that an actor without a role fought another, whose role may be undefined too. */
  fought(fighter: Fighter | undefined, foeId: string, foeRole: Role | undefined): void {
    if (!fighter || fighter.role) return;
    if (foeRole) this.settle(fighter, opposing(foeRole));
    else if (fighter.foeIds.length < MAX_FOES && !fighter.foeIds.includes(foeId)) {
      fighter.foeIds.push(foeId);
      this.isChanged = true;
    }
  }

  died(id: string): void {
    const fighter = this.#fighters.get(id);
    if (!fighter) return;
    fighter.deaths++;
    this.isChanged = true;
  }

  save(): Fighter[] {
    this.isChanged = false;
    return [...this.#fighters.values()];
  }
}
