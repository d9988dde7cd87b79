import { z } from 'zod';
import type { RecordedEvent } from '../../events/event.js';
import { dataOf, sourceOf, targetOf, text } from '../fields.js';
import { gameOfActor, isGameOfKnownIds, mayBePlayer, type Role } from '../roles.js';
import { LISTED, type Participants, participantsSchema } from '../summary.js';
import type { FightState } from './fight-state.js';
import type { Scene } from './scene.js';
import { asSide, type Fighter, type Side, Sides, sidesSchema } from './sides.js';

const savedSchema = participantsSchema.extend({ ourIds: z.array(z.string()), sides: sidesSchema.default([]) });

/** Who takes part in the fight in progress, and on which side. It keeps the fight's counts of the dead and standing in step. */
export class FightParticipants {
  readonly #state: FightState;
  readonly #scene: Scene;
  readonly #lists: Participants & { ourIds: string[] };
  readonly #playerIds: Set<string>;
  readonly #sides: Sides;
  #isChanged = true;

  constructor(state: FightState, scene: Scene, saved: unknown = { players: [], enemyNames: [], ourIds: [] }) {
    const { sides, ...lists } = savedSchema.parse(saved);
    this.#state = state;
    this.#scene = scene;
    this.#lists = lists;
    this.#playerIds = new Set(lists.players.map((player) => player.id));
    this.#sides = new Sides(sides, (fighter, earlier) => this.#changeSide(fighter, earlier));
  }

  get lists(): Participants {
    return this.#lists;
  }

  /** Undefined if nothing has changed since the last call. */
  save(): z.infer<typeof savedSchema> | undefined {
    if (!this.#isChanged && !this.#sides.isChanged) return undefined;
    this.#isChanged = false;
    return { ...this.#lists, sides: this.#sides.save() };
  }

  roleOf(id: string): Role | undefined {
    return this.#scene.roleOf(id) ?? this.#sides.roleOf(id);
  }

  hasPlayer(id: string): boolean {
    return this.#playerIds.has(id);
  }

  isOurs(id: string): boolean {
    return this.#lists.ourIds.includes(id);
  }

  add(id: string, givenName: unknown): void {
    if (this.#playerIds.has(id)) return;
    const { players, enemyNames } = this.#lists;
    const role = this.roleOf(id);
    const name = text(givenName) ?? text(this.#scene.announced(id).name);
    this.#state.game ??= gameOfActor(id);
    if (mayBePlayer(role) && players.length < LISTED.players) {
      this.#playerIds.add(id);
      players.push({ id, name });
      if (this.#scene.isOurs(id) ?? role === 'player') this.#enlist(id, false);
      this.#isChanged = true;
    } else if (role === 'npc' && name && enemyNames.length < LISTED.enemyNames && !enemyNames.includes(name)) {
      enemyNames.push(name);
      this.#isChanged = true;
    }
  }

  /** Learns what a hit, heal or death shows of the roles that no `actor` event gives. */
  inferRoles(event: RecordedEvent): void {
    const data = dataOf(event);
    const [sourceId, targetId] = [data.ownerId === undefined ? sourceOf(data) : undefined, targetOf(data)];
    if (targetId === undefined || !this.#needsInference(sourceId ?? targetId, targetId)) return;
    const target = this.#meet(targetId, data.targetName, data.targetRole);
    if (sourceId !== undefined && sourceId !== targetId) {
      const source = this.#meet(sourceId, data.sourceName, data.sourceRole);
      if (event.type === 'heal') {
        this.#sides.settle(source, source?.role ?? asSide(this.roleOf(targetId)));
        this.#sides.settle(target, target?.role ?? asSide(this.roleOf(sourceId)));
        return;
      }
      // An attack on the boss outweighs earlier evidence, which may have been friendly fire.
      if (source && target && this.#isNamesake(target) && !this.#givenRole(source, data.sourceRole)) {
        this.#sides.settle(source, 'player');
        this.#scene.rememberPlayer(sourceId, event);
      }
      this.#sides.fought(source, targetId, this.roleOf(targetId));
      this.#sides.fought(target, sourceId, this.roleOf(sourceId));
    }
    if (event.type === 'death' && this.#lists.hasInferredEnemies) this.add(targetId, data.targetName);
  }

  died(id: string): void {
    this.#sides.died(id);
    if (mayBePlayer(this.roleOf(id))) this.#state.deaths++;
  }

  /** A game whose ids show roles leaves none to infer, and neither does a tabletop tracker. */
  #needsInference(sourceId: string, targetId: string): boolean {
    if (this.#state.mark === 'tracker' || (this.#scene.roleOf(sourceId) && this.#scene.roleOf(targetId))) return false;
    return !gameOfActor(sourceId) && !gameOfActor(targetId) && !isGameOfKnownIds(this.#state.game);
  }

  #meet(id: string, givenName: unknown, statedRole: unknown): Fighter | undefined {
    if (this.#scene.roleOf(id)) return undefined;
    const fighter = this.#sides.meet(id, text(givenName) ?? text(this.#scene.announced(id).name));
    if (!fighter) return undefined;
    const remembered = this.#scene.wasPlayer(id) ? 'player' : undefined;
    this.#sides.settle(fighter, this.#givenRole(fighter, statedRole) ?? fighter.role ?? remembered);
    return fighter;
  }

  /** The role that does not depend on who hits whom. */
  #givenRole(fighter: Fighter, statedRole: unknown): Side | undefined {
    if (asSide(statedRole)) return asSide(statedRole);
    if (this.#scene.isOurs(fighter.id)) return 'player';
    return this.#isNamesake(fighter) || this.#scene.declaresPlayers ? 'npc' : undefined;
  }

  #isNamesake({ id, name = id }: Fighter): boolean {
    return name === this.#state.name;
  }

  #enlist(id: string, isDead: boolean): void {
    this.#lists.ourIds.push(id);
    if (isDead) this.#state.fallenIds.push(id);
    else this.#state.standing++;
  }

  /** Corrects what was counted while the actor had another role, or none. */
  #changeSide({ id, name, role, deaths }: Fighter, earlier: Side | undefined): void {
    const [state, lists] = [this.#state, this.#lists];
    state.deaths += deaths * (Number(mayBePlayer(role)) - Number(mayBePlayer(earlier)));
    if (role === 'npc') {
      if (this.isOurs(id) && !state.fallenIds.includes(id)) state.standing--;
      state.fallenIds = state.fallenIds.filter((other) => other !== id);
      lists.ourIds = lists.ourIds.filter((other) => other !== id);
      if (this.#playerIds.delete(id)) lists.players = lists.players.filter((player) => player.id !== id);
      lists.hasInferredEnemies = true;
    } else {
      if (earlier) lists.enemyNames = lists.enemyNames.filter((other) => other !== name);
      if (state.boss?.id === id) state.boss = undefined;
      if (this.#playerIds.has(id) && !this.isOurs(id)) this.#enlist(id, deaths > 0);
    }
    this.add(id, name);
  }
}
