import type { Data, RecordedEvent } from '../../events/event.js';
import { actorOf, amountOf, dataOf, hpAfterHit, numeric, sourceOf, targetOf, text } from '../fields.js';
import { isGameOfKnownIds } from '../roles.js';
import { isTrash } from '../season/trash.js';
import type { FightSummary, Participants } from '../summary.js';
import { matchOutcome, withTeams } from './arena.js';
import { type Boss, councilOf, meetEnemy, noteActive, noteHit, noteHp, outranks } from './boss.js';
import { isHostileHit } from './boundaries.js';
import { declareEnd, declareStart } from './declarations.js';
import { type FightState, fightStateSchema, impliedEnd, reasonFor, summarise } from './fight-state.js';
import { FightParticipants } from './participants.js';
import type { SavedSplitterState, SaveValue } from './saved-events.js';
import type { Scene } from './scene.js';

/** A first enemy already below this share of its HP was being fought before the recording began. */
const FRESH_HP_SHARE = 0.9;

/** In the games whose scale we know, an enemy with no more HP than this is an object or a critter. */
const TINY_HP = 100;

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

  summary(): FightSummary {
    return summarise(this.state, this.#lists());
  }

  /** The summary of the fight as closed. `cause` becomes the `endReason` unless the fight has shown a better one. */
  finalSummary(cause: string): FightSummary {
    const { boss, enemies, name, mark, givenId, end: declaredEnd } = this.state;
    const lists = this.#lists();
    const summary = summarise(this.state, lists, declaredEnd ?? this.#impliedEnd(lists, cause));
    const maxHpOf = (id: string) => (id === boss?.id ? boss.maxHp : numeric(this.#scene.announced(id).maxHp));
    const evidence = { hasDeclaredEnd: declaredEnd !== undefined, isPrecut: givenId !== undefined, maxHpOf };
    const trash = isTrash(summary, evidence);
    const council = boss && !trash && mark !== 'key' ? councilOf(boss, enemies, name) : undefined;
    // In a kill, the last of them may give up or vanish with HP left.
    return { ...summary, ...council, ...(council && summary.outcome === 'kill' && { combinedHpPercent: 0 }), trash };
  }

  #impliedEnd({ players }: Participants, cause: string): FightState['end'] {
    const { state } = this;
    if (state.mark !== 'arena') return impliedEnd(state, cause);
    const outcome = matchOutcome(players, state.deadIds ?? [], cause === 'territory_changed');
    return { at: state.activeAt, reason: outcome === 'unknown' ? cause : reasonFor(outcome), outcome, trailMs: 0 };
  }

  #lists(): Participants {
    const { lists } = this.#participants;
    if (this.state.mark !== 'arena') return lists;
    return { ...lists, players: withTeams(lists.players, this.#scene, (id) => this.#participants.isOurs(id)) };
  }

  add(event: RecordedEvent): void {
    const { state } = this;
    const data = dataOf(event);
    state.eventCount++;
    state.latestAt = Math.max(state.latestAt, event.timestamp);
    if (!state.hasRawLines && typeof data.raw === 'string') state.hasRawLines = true;
    if (!state.hasPositions && event.kind === 'combat' && (data.x ?? data.sourceX) !== undefined)
      state.hasPositions = true;
    if (state.mark === 'tracker' && event.kind === 'combat') this.#stayActive(event);
    if (isHostileHit(event, this.#scene)) this.#hostileHit(event);
    else if (event.type === 'heal') this.#heal(event);
    else if (event.type === 'actor') this.#announced(data);
    else if (event.type === 'hp') this.#hp(data);
    else if (event.type === 'cast') this.#cast(sourceOf(data), event.timestamp);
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
    this.#noteActed(sourceId, event.timestamp);
    if (targetId === undefined) return;
    this.#participants.add(targetId, data.targetName);
    if (event.type === 'damage') this.#considerAsBoss(targetId, data, event.timestamp);
  }

  #cast(sourceId: string | undefined, at: number): void {
    this.#noteActed(sourceId, at);
    this.#revive(sourceId);
  }

  #noteActed(id: string | undefined, at: number): void {
    const { enemies, boss } = this.state;
    if (id !== undefined && this.#mayBeBoss(id)) noteActive(meetEnemy(enemies, id, boss?.id), at).acted = true;
  }

  #mayBeBoss(id: string): boolean {
    return this.state.mark !== 'arena' && this.#participants.roleOf(id) === 'npc' && !this.#scene.isOurs(id);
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
    // After a Classic arena, the log shows the people of the next zone before it says that the zone has changed.
    if (this.#scene.zone?.arena === true && data.team === undefined) return;
    if (id !== undefined && mark && !givenId && this.#scene.roleOf(id) !== 'npc') this.#participants.add(id, data.name);
  }

  #considerAsBoss(id: string, hit: Data, at: number): void {
    const { state } = this;
    const hp = hpAfterHit(hit);
    const isBoss = state.boss?.id === id;
    if (!isBoss && (state.end || !this.#mayBeBoss(id))) return;
    const maxHp = numeric(hit.maxHp) ?? numeric(this.#scene.announced(id).maxHp);
    const met = noteActive(meetEnemy(state.enemies, id, state.boss?.id), at);
    met.name ??= text(hit.targetName) ?? text(this.#scene.announced(id).name);
    noteHit(met, hit, maxHp);
    noteHp(met, hp, maxHp);
    if (!isBoss) {
      const enemy = { id, name: text(hit.targetName) ?? met.name, maxHp };
      if (!outranks(enemy, state.boss, state.enemies, state.name)) return;
      const wounded = hp !== undefined && hp + amountOf(hit) < (maxHp ?? 0) * FRESH_HP_SHARE;
      if (wounded && !state.boss && !state.mark) state.partialStart = true;
      state.boss = enemy;
    }
    if (state.boss) noteHp(state.boss, hp, numeric(hit.maxHp));
  }

  #hp(data: Data): void {
    const [id, hp] = [actorOf(data), numeric(data.hp)];
    for (const enemy of this.#recordsOf(id)) noteHp(enemy, hp, numeric(data.maxHp));
    if (hp !== undefined && hp > 0) this.#revive(id);
  }

  /** What is kept of an enemy's HP. After a wipe enemies despawn, which can read as 0 HP or a death. */
  #recordsOf(id: string | undefined): Boss[] {
    const { boss, enemies, end } = this.state;
    return end?.outcome === 'wipe'
      ? []
      : [boss, ...enemies].filter((enemy): enemy is Boss => !!enemy && enemy.id === id);
  }

  #revive(id: string | undefined): void {
    const { state } = this;
    // Some Classic clients log a feigned death as a real one.
    if (id !== undefined && state.deadIds?.includes(id)) state.deadIds = state.deadIds.filter((other) => other !== id);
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
    if (state.mark === 'arena' && this.#participants.hasPlayer(id) && !state.deadIds?.includes(id)) {
      state.deadIds = [...(state.deadIds ?? []), id];
      this.#stayActive(event);
    }
    for (const enemy of this.#recordsOf(id)) enemy.dead = true;
    if (id === state.boss?.id && state.boss.dead) {
      if (this.#isMinor(state.boss)) meetEnemy(state.enemies, id, id).frail = true;
      this.#stayActive(event);
    } else if (this.#participants.isOurs(id) && !state.fallenIds.includes(id)) {
      state.fallenIds.push(id);
      state.standing--;
      this.#stayActive(event);
    }
  }

  /** WoW says of each unit whether it is hostile, and leaves its breakable objects neutral. */
  #isMinor({ id, maxHp = Infinity }: Boss): boolean {
    const { game } = this.state;
    const { role, hostile } = this.#scene.announced(id);
    return (game === 'wow' && role === 'npc' && hostile === undefined) || (isGameOfKnownIds(game) && maxHp <= TINY_HP);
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
