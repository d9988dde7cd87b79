import { getOrCreate } from '../../common/collections.js';
import { AfterlogError, quote } from '../../common/errors.js';
import type { Data, RecordedEvent } from '../../events/event.js';
import { actorOf, dataOf, sourceOf, targetOf, text } from '../fields.js';
import { asGiven, idMatcher } from '../id-matcher.js';
import { memberIdsOf, mergeAnnouncements, type Role, roleOf } from '../roles.js';
import { type FightSummary, LISTED, type Participants } from '../summary.js';
import { type Declaration, wasHostile } from './hostility.js';

export interface Actor {
  readonly id: string;
  name?: string;
  role?: Role;
  job?: string;
  /** Of a pet or a summoned add. */
  owner?: Actor;
  /** An NPC against the players, or its summon. A player of the other team is `hostile` instead. */
  enemy: boolean;
  hostile: boolean;
  /** Where players fight players: `ours` or `theirs` as the recording player sees it, or else the game's number. */
  team?: string;
  local: boolean;
  /** Whether it was the source or target of any event, rather than only announced. */
  tookPart: boolean;
}

export class Roster {
  readonly #actors = new Map<string, Actor>();
  readonly #summary: FightSummary | undefined;
  readonly #partyIds = new Set<string>();
  /** Those whom the game declared hostile or friendly. */
  readonly #declaredHostile = new Map<Actor, boolean>();
  readonly #hasEnemies: boolean;

  constructor(events: readonly RecordedEvent[], summary?: FightSummary) {
    this.#summary = summary;
    const announced = new Map<Actor, Data>();
    const declarations = new Map<Actor, Declaration[]>();
    const interactions = new Interactions();
    for (const event of events) {
      const data = dataOf(event);
      if (event.type === 'party_change') for (const id of memberIdsOf(data)) this.#partyIds.add(id);
      else if (event.kind !== 'combat') continue;
      else if (event.type === 'actor') {
        const actor = this.#getOrAdd(actorOf(data), data.name);
        if (!actor) continue;
        announced.set(actor, mergeAnnouncements(announced.get(actor) ?? {}, data));
        const atMs = event.timestamp - (summary?.startedAt ?? 0);
        getOrCreate(declarations, actor, (): Declaration[] => []).push({ atMs, hostile: data.hostile });
      } else this.#readParties(event.type, data, interactions);
    }
    for (const actor of this.#actors.values())
      this.#describe(actor, announced.get(actor) ?? {}, declarations.get(actor) ?? []);
    for (const ally of interactions.allies()) ally.enemy = false;
    for (const actor of this.#actors.values()) if (actor.owner) actor.enemy = rootOwnerOf(actor).enemy;
    this.#hasEnemies = this.all().some((actor) => actor.enemy);
    this.#formTeams(announced);
  }

  /** Whether a hit by one on the other is friendly fire. Actors that may be opponents are no allies. */
  areAllies(one: Actor, other: Actor): boolean {
    const [a, b] = [rootOwnerOf(one), rootOwnerOf(other)];
    if (a === b) return true;
    if (a.enemy || b.enemy) return a.enemy === b.enemy;
    if (a.team !== undefined && b.team !== undefined) return a.team === b.team;
    if (this.#declaredHostile.has(a) && this.#declaredHostile.has(b))
      return this.#declaredHostile.get(a) === this.#declaredHostile.get(b);
    if (this.#partyIds.has(a.id) && this.#partyIds.has(b.id)) return true;
    // With no common enemy, players who hit each other are fighting.
    return this.#hasEnemies && a.role !== undefined && b.role !== undefined && a.hostile === b.hostile;
  }

  get(id: string | undefined): Actor | undefined {
    return id === undefined ? undefined : this.#actors.get(id);
  }

  all(): Actor[] {
    return [...this.#actors.values()];
  }

  /** By id, by name in any case, `me` for the recording player, or failing those by part of a name. */
  find(query: string): Actor[] {
    const isWanted = idMatcher(query);
    const name = query.toLowerCase();
    const tests: ((actor: Actor) => boolean | undefined)[] = [
      (actor) => isWanted(actor.id),
      (actor) => actor.name?.toLowerCase() === name,
      (actor) => (name === 'me' ? actor.local : actor.name?.toLowerCase().includes(name)),
    ];
    return tests.map((test) => this.all().filter(test)).find((found) => found.length > 0) ?? [];
  }

  #getOrAdd(id: string | undefined, name?: unknown): Actor | undefined {
    if (id === undefined) return undefined;
    let actor = this.#actors.get(id);
    if (!actor) {
      actor = { id, name: undefined, owner: undefined, enemy: false, hostile: false, local: false, tookPart: false };
      this.#actors.set(id, actor);
    }
    if (actor.name !== name) actor.name = text(name) ?? actor.name;
    return actor;
  }

  #readParties(type: string, data: Data, interactions: Interactions): void {
    const source = this.#getOrAdd(sourceOf(data), data.sourceName);
    const target = this.#getOrAdd(targetOf(data), data.targetName);
    if (!source && !target) this.#getOrAdd(actorOf(data), data.name);
    if (target) target.tookPart = true;
    if (!source) return;
    source.tookPart = true;
    if (data.ownerId !== undefined) source.owner ??= this.#getOrAdd(text(data.ownerId));
    if (target && target !== source) interactions.note(type, source, target);
  }

  #describe(actor: Actor, announced: Data, declarations: Declaration[]): void {
    const role = roleOf(actor.id, announced) ?? (actor.owner ? undefined : inferredRole(actor, this.#summary));
    // NPC allies may be given an owner, but they have a place in the party and fight in their own right.
    const standsAlone = role === 'player' || this.#partyIds.has(actor.id);
    const owner = this.#getOrAdd(text(announced.ownerId)) ?? actor.owner;
    actor.owner = standsAlone || owner === actor ? undefined : owner;
    actor.role = actor.owner && announced.role === undefined ? 'pet' : role;
    actor.job = text(announced.job);
    actor.local = announced.local === true;
    const hostile = wasHostile(declarations, role === 'npc', this.#summary?.durationMs ?? 0);
    if (hostile !== undefined) this.#declaredHostile.set(actor, hostile);
    actor.hostile = hostile === true && role === 'player';
    actor.enemy = role === 'npc' && hostile !== false && !this.#partyIds.has(actor.id);
  }

  #formTeams(announced: Map<Actor, Data>): void {
    const fighters = this.all().filter((actor) => !actor.enemy);
    const isArena = this.#summary?.mark === 'arena';
    // WoW's players keep the number from their last arena.
    const numberOf = (actor: Actor | undefined) =>
      actor && (isArena || this.#summary?.game !== 'wow') ? text(announced.get(actor)?.team) : undefined;
    const hasTeams = fighters.some((actor) => actor.hostile || numberOf(actor) !== undefined);
    if (!isArena && !hasTeams) return;
    const ours = numberOf(fighters.find((actor) => actor.local));
    for (const actor of fighters) {
      const number = numberOf(rootOwnerOf(actor));
      const hostile = number && ours ? number !== ours : this.#declaredHostile.get(rootOwnerOf(actor));
      actor.team = hostile === undefined ? number : hostile ? 'theirs' : 'ours';
      actor.hostile = hostile === true && actor.role === 'player';
    }
  }
}

/** The role that the splitter worked out for an actor that has no declared one. */
function inferredRole({ id, name = id }: Actor, participants: Participants | undefined): Role | undefined {
  if (!participants?.hasInferredEnemies) return undefined;
  const { players, enemyNames } = participants;
  if (players.some((player) => player.id === id)) return 'player';
  return players.length < LISTED.players || enemyNames.includes(name) ? 'npc' : undefined;
}

/** The top of an actor's chain of owners, at most three steps up, since a producer could send a cycle. */
export function rootOwnerOf(actor: Actor): Actor {
  return actor.owner?.owner?.owner ?? actor.owner?.owner ?? actor.owner ?? actor;
}

export function labelOf({ id, name, role, job, owner, enemy, hostile, team }: Actor) {
  return {
    id,
    name,
    job,
    role: role === 'player' ? undefined : role,
    ownerId: owner?.id,
    hostile: enemy || hostile || undefined,
    team,
  };
}

/** The actors that a tool's argument means, in any of these fights. */
export function findActors(fights: { roster: Roster }[], query: string): Set<Actor> {
  const found = fights.flatMap(({ roster }) => roster.find(query));
  if (found.length > 0) return new Set(found);
  const known = fights.flatMap(({ roster }) => roster.all()).filter((actor) => actor.role !== 'pet');
  known.sort((a, b) => Number(a.enemy) - Number(b.enemy));
  const names = [...new Set(known.map((actor) => actor.name ?? actor.id))].slice(0, 30).join(', ');
  throw new AfterlogError(
    'not_found',
    `No actor here is ${quote(String(asGiven(query)))}. Give an id or one of these names: ${names}.`,
  );
}

/** Who hit and who healed whom, from which an NPC's side is inferred when no event states it. */
class Interactions {
  readonly #hit = new Map<Actor, Set<Actor>>();
  readonly #healed = new Map<Actor, Set<Actor>>();

  note(type: string, source: Actor, target: Actor): void {
    const interactions = type === 'damage' ? this.#hit : type === 'heal' ? this.#healed : undefined;
    if (interactions && !interactions.get(source)?.add(target)) interactions.set(source, new Set([target]));
  }

  /** NPCs that heal players or hit their enemies, and never hit or are hit by a player. */
  allies(): Actor[] {
    const foes = new Set<Actor>();
    for (const [source, targets] of this.#hit) {
      for (const target of targets) {
        if (source.role === 'player') foes.add(target);
        if (target.role === 'player') foes.add(source);
      }
    }
    const hitters = [...this.#hit].filter(([, targets]) =>
      [...targets].some((target) => target.enemy && foes.has(target)),
    );
    const healers = [...this.#healed].filter(([, targets]) => [...targets].some((target) => target.role === 'player'));
    return [...hitters, ...healers].map(([source]) => source).filter((source) => !foes.has(source));
  }
}
