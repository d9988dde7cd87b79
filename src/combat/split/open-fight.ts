import type { Data, RecordedEvent } from '../../events/event.js';
import { actorOf, amountOf, dataOf, hpAfterHit, numeric, sourceOf, targetOf, text } from '../fields.js';
import { isTrash } from '../season/trash.js';
import type { FightSummary } from '../summary.js';
import { noteHp, outranks } from './boss.js';
import { isHostileHit } from './boundaries.js';
import { declareEnd, declareStart } from './declarations.js';
import { type FightState, fightStateSchema, summarise } from './fight-state.js';
import { FightParticipants } from './participants.js';
import type { SavedSplitterState, SaveValue } from './saved-events.js';
import type { Scene } from './scene.js';

/** A first enemy already below this share of its HP was being fought before the recording began. */
const FRESH_HP_SHARE = 0.9;

const keyOf = (name: string, slot: number) => (slot === 0 ? name : `${name}:${slot}`);

/** Keeps the running totals of the fight in progress. Its events are in the archive, not here. */
export class OpenFight {
  readonly state: FightState;
  readonly #scene: Scene;
  /** Who took part. Saved apart from `state`, because it is larger and seldom changes. */
  readonly #participants: FightParticipants;

  constructor(state: FightState, scene: Scene, savedParticipants?: unknown) {
    this.state = state;
    this.#scene = scene;
    this.#participants = new FightParticipants(state, scene, savedParticipants);
  }

  /** `slot` tells apart the fights of one splitter. */
  static restore(saved: SavedSplitterState, slot: number, scene: Scene): OpenFight | undefined {
    const [state, participants] = [saved.get(keyOf('fight', slot)), saved.get(keyOf('roll', slot))];
    return state === undefined ? undefined : new OpenFight(fightStateSchema.parse(state), scene, participants);
  }

  static deleteSaved(slot: number, saveValue: SaveValue): void {
    saveValue(keyOf('fight', slot), undefined);
    saveValue(keyOf('roll', slot), undefined);
  }

  save(slot: number, saveValue: SaveValue): void {
    saveValue(keyOf('fight', slot), this.state);
    const participants = this.#participants.save();
    if (participants) saveValue(keyOf('roll', slot), participants);
  }

  summary(end = this.state.end): FightSummary {
    return summarise({ ...this.state, end }, this.#participants.lists);
  }

  /** The summary of the fight as it closes. */
  finalSummary(end: FightState['end']): FightSummary {
    const { boss, givenId, end: declaredEnd } = this.state;
    const summary = this.summary(end);
    const maxHpOf = (id: string) => (id === boss?.id ? boss.maxHp : numeric(this.#scene.announced(id).maxHp));
    const evidence = { hasDeclaredEnd: declaredEnd !== undefined, isPrecut: givenId !== undefined, maxHpOf };
    return { ...summary, trash: isTrash(summary, evidence) };
  }

  add(event: RecordedEvent): void {
    const { state } = this;
    const data = dataOf(event);
    state.eventCount++;
    state.latestAt = Math.max(state.latestAt, event.timestamp);
    if (state.mark === 'tracker' && event.kind === 'combat') this.#stayActive(event);
    if (isHostileHit(event, this.#scene)) this.#hostileHit(event);
    else if (event.type === 'heal') this.#heal(event);
    else if (event.type === 'actor') this.#announced(data);
    else if (event.type === 'hp') this.#hp(data);
    else if (event.type === 'cast') this.#revive(sourceOf(data));
    else if (event.type === 'death') this.#death(event);
    else if (event.type === 'combat_start' || event.type === 'combat_end') this.#mark(event);
    else if (event.type === 'gap') this.#gap(data);
  }

  #stayActive(event: RecordedEvent): void {
    if (!this.state.end) this.state.activeAt = Math.max(this.state.activeAt, event.timestamp);
  }

  #hostileHit(event: RecordedEvent): void {
    const data = dataOf(event);
    const [sourceId, targetId] = [sourceOf(data), targetOf(data)];
    // Damage with no attacker may have nothing to do with this fight, so it counts only on the boss or in a marked
    // fight.
    if (sourceId === undefined && !this.state.mark && targetId !== this.state.boss?.id) return;
    this.#stayActive(event);
    this.#participants.inferRoles(event);
    if (sourceId !== undefined && data.ownerId === undefined) this.#participants.add(sourceId, data.sourceName);
    if (targetId === undefined) return;
    this.#participants.add(targetId, data.targetName);
    if (event.type === 'damage') this.#considerAsBoss(targetId, data);
  }

  #heal(event: RecordedEvent): void {
    const data = dataOf(event);
    this.#participants.inferRoles(event);
    const healerId = sourceOf(data);
    if (healerId === undefined || this.#participants.hasPlayer(healerId)) return;
    if (this.#participants.hasPlayer(targetOf(data) ?? '') && data.ownerId === undefined)
      this.#participants.add(healerId, data.sourceName);
  }

  /**
   * Games announce a marked fight's players as it starts. A fight from another recorder also announces bystanders, so
   * it is skipped.
   */
  #announced(data: Data): void {
    const id = actorOf(data);
    const { mark, givenId } = this.state;
    if (id !== undefined && mark && !givenId && this.#scene.roleOf(id) !== 'npc') this.#participants.add(id, data.name);
  }

  #considerAsBoss(id: string, hit: Data): void {
    const { state } = this;
    const hp = hpAfterHit(hit);
    if (state.boss?.id !== id) {
      if (state.end || this.#participants.roleOf(id) !== 'npc' || this.#scene.isOurs(id)) return;
      const announced = this.#scene.announced(id);
      const maxHp = numeric(hit.maxHp) ?? numeric(announced.maxHp);
      const enemy = { id, name: text(hit.targetName) ?? text(announced.name), maxHp };
      if (!outranks(enemy, state.boss, state.name)) return;
      const wounded = hp !== undefined && hp + amountOf(hit) < (maxHp ?? 0) * FRESH_HP_SHARE;
      if (wounded && !state.boss && !state.mark) state.partialStart = true;
      state.boss = enemy;
    }
    if (state.boss) noteHp(state.boss, hp, numeric(hit.maxHp));
  }

  #hp(data: Data): void {
    const { boss, end } = this.state;
    const [id, hp] = [actorOf(data), numeric(data.hp)];
    // After a wipe the boss despawns, which can read as 0 HP.
    if (boss && boss.id === id && end?.outcome !== 'wipe') noteHp(boss, hp, numeric(data.maxHp));
    else if (hp !== undefined && hp > 0) this.#revive(id);
  }

  #revive(id: string | undefined): void {
    const { state } = this;
    // Once everyone is down, getting up is the respawn after a wipe.
    if (id === undefined || !state.fallenIds.includes(id) || (state.standing === 0 && !state.mark)) return;
    state.fallenIds = state.fallenIds.filter((fallenId) => fallenId !== id);
    state.standing++;
  }

  #death(event: RecordedEvent): void {
    const { state } = this;
    const data = dataOf(event);
    const id = targetOf(data);
    if (id === undefined) return;
    this.#participants.inferRoles(event);
    this.#participants.died(id);
    if (id === state.boss?.id && state.end?.outcome !== 'wipe') {
      state.boss.dead = true;
      this.#stayActive(event);
    } else if (this.#participants.isOurs(id) && !state.fallenIds.includes(id)) {
      state.fallenIds.push(id);
      state.standing--;
      this.#stayActive(event);
    }
  }

  #mark(event: RecordedEvent): void {
    this.#stayActive(event);
    (event.type === 'combat_start' ? declareStart : declareEnd)(this.state, event);
  }

  #gap(data: Data): void {
    this.state.gaps = (this.state.gaps ?? 0) + 1;
    this.state.droppedEvents += numeric(data.missed) ?? 0;
  }
}
