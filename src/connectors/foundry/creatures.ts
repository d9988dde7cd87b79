import { z } from 'zod';
import { type Data, isData } from '../../events/event.js';
import { documentsIn, merge, numberIn, textIn, valueAt } from './documents.js';
import type { World } from './world.js';

/** The lowest level of ownership at which a user sees an actor's sheet. */
const OBSERVER = 2;
const OWNER = 3;
const ASSISTANT_GM = 3;

/** `buffer` absorbs damage before `value` does. It is temporary HP plus pf2e's stamina. */
export const hpSchema = z.object({ value: z.number(), buffer: z.number(), max: z.number().optional() });
export type Hp = z.output<typeof hpSchema>;

/** A world actor, or a token on a scene. A combatant has the same keys. */
export const referenceSchema = z.object({
  actorId: z.string().optional().catch(undefined),
  sceneId: z.string().optional().catch(undefined),
  tokenId: z.string().optional().catch(undefined),
});
type Reference = z.output<typeof referenceSchema>;

export interface Creature {
  /** The token's id if the token is unlinked, since many such tokens can share one actor. Otherwise the actor's id. */
  id: string;
  reference: Reference;
  name?: string;
  role: 'player' | 'npc';
  hidden: boolean;
  hp?: Hp;
}

/** Takes a system's HP object, or a bare number. */
export function hpIn(pool: unknown): Hp | undefined {
  const value = numberIn(isData(pool) ? pool.value : pool);
  if (value === undefined) return undefined;
  const buffer = (numberIn(valueAt(pool, 'temp')) ?? 0) + (numberIn(valueAt(pool, 'sp.value')) ?? 0);
  return { value, buffer, max: numberIn(valueAt(pool, 'max')) };
}

export class Creatures {
  readonly #world: World;
  readonly #hpPath: string;

  constructor(world: World, hpPath: string) {
    this.#world = world;
    this.#hpPath = hpPath;
  }

  find(reference: Reference): Creature | undefined {
    const token = this.#world.find('Token', reference.tokenId, reference.sceneId);
    const base = this.#world.find('Actor', token?.actorId ?? reference.actorId);
    const isOwnActor = token !== undefined && token.actorLink !== true;
    const id = textIn(isOwnActor ? token._id : base?._id);
    if (id === undefined) return undefined;
    const actor = isOwnActor && isData(token.delta) ? merge(base, withoutNulls(token.delta)) : base;
    const role = actor && this.#isPlayerOwned(actor) ? 'player' : 'npc';
    return {
      id,
      reference,
      name: textIn(token?.name) ?? textIn(actor?.name),
      role,
      hidden: token ? token.hidden === true : role === 'npc' && this.#hasOnlyHiddenTokens(id),
      hp: hpIn(valueAt(actor, this.#hpPath)),
    };
  }

  /** A combatant's own name and `hidden` take priority. One without a token or actor is a placeholder, like a lair. */
  ofCombatant(combatant: Data, combat: Data): Creature {
    const reference = referenceSchema.parse({ ...combatant, sceneId: combatant.sceneId ?? combat.scene });
    const creature = this.find(reference) ?? { id: String(combatant._id), reference, role: 'npc', hidden: false };
    return {
      ...creature,
      name: textIn(combatant.name) ?? creature.name,
      hidden: creature.hidden || combatant.hidden === true,
    };
  }

  /** The combatants of every tracker, started or not. */
  combatants(): Creature[] {
    return this.#world
      .all('Combat')
      .flatMap((combat) => documentsIn(combat.combatants).map((combatant) => this.ofCombatant(combatant, combat)));
  }

  players(): Creature[] {
    const actors = this.#world.all('Actor').filter((actor) => this.#isPlayerOwned(actor));
    return actors.flatMap(({ _id }) => this.find({ actorId: textIn(_id) }) ?? []);
  }

  #hasOnlyHiddenTokens(id: string): boolean {
    const tokens = this.#world
      .all('Scene')
      .flatMap((scene) => documentsIn(scene.tokens))
      .filter(({ actorId }) => actorId === id);
    return tokens.length > 0 && tokens.every(({ hidden }) => hidden === true);
  }

  #isPlayerOwned(actor: Data): boolean {
    const players = this.#world.all('User').filter(({ role }) => Number(role) < ASSISTANT_GM);
    const isCharacter = actor.type === 'character';
    // At a table where only the GM logs in, nobody owns the players' characters.
    const hasNoOwners = !isData(actor.ownership) || players.every(({ _id }) => _id === this.#world.ownUserId);
    if (isCharacter && hasNoOwners) return true;
    const levelOf = (id: unknown) => numberIn(valueAt(actor, `ownership.${id}`));
    const needed = isCharacter ? OBSERVER : OWNER;
    return players.some(
      ({ _id, character }) => character === actor._id || (levelOf(_id) ?? levelOf('default') ?? 0) >= needed,
    );
  }
}

/** A null field in a token's delta means that the base actor's value applies. */
const withoutNulls = (delta: Data) => Object.fromEntries(Object.entries(delta).filter(([, value]) => value !== null));
