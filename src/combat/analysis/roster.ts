import { AfterlogError, quote } from '../../common/errors.js';
import type { Data, RecordedEvent } from '../../events/event.js';
import { actorOf, dataOf, sourceOf, targetOf, text } from '../fields.js';
import { asGiven, idTest } from '../id-test.js';
import { memberIdsOf, mergeAnnouncements, type Role, roleOf } from '../roles.js';
import { Interactions } from './interactions.js';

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
  local: boolean;
  /** Whether it did or underwent anything, rather than only being announced. */
  tookPart: boolean;
}

/** Who is who in one fight. */
export class Roster {
  readonly #actors = new Map<string, Actor>();

  constructor(events: readonly RecordedEvent[]) {
    const announced = new Map<Actor, Data>();
    const partyIds = new Set<string>();
    const dealings = new Interactions();
    for (const event of events) {
      const data = dataOf(event);
      if (event.type === 'party_change') for (const id of memberIdsOf(data)) partyIds.add(id);
      else if (event.kind !== 'combat') continue;
      else if (event.type === 'actor') {
        const actor = this.#meet(actorOf(data), data.name);
        if (actor) announced.set(actor, mergeAnnouncements(announced.get(actor) ?? {}, data));
      } else this.#readParties(event.type, data, dealings);
    }
    for (const actor of this.#actors.values()) this.#describe(actor, announced.get(actor) ?? {}, partyIds);
    for (const ally of dealings.allies()) ally.enemy = false;
    for (const actor of this.#actors.values()) if (actor.owner) actor.enemy = leaderOf(actor).enemy;
  }

  get(id: string | undefined): Actor | undefined {
    return id === undefined ? undefined : this.#actors.get(id);
  }

  all(): Actor[] {
    return [...this.#actors.values()];
  }

  /** By id, by name in any case, `me` for the recording player, or failing those by part of a name. */
  find(query: string): Actor[] {
    const isWanted = idTest(query);
    const name = query.toLowerCase();
    const tests: ((actor: Actor) => boolean | undefined)[] = [
      (actor) => isWanted(actor.id),
      (actor) => actor.name?.toLowerCase() === name,
      (actor) => (name === 'me' ? actor.local : actor.name?.toLowerCase().includes(name)),
    ];
    return tests.map((test) => this.all().filter(test)).find((found) => found.length > 0) ?? [];
  }

  #meet(id: string | undefined, name?: unknown): Actor | undefined {
    if (id === undefined) return undefined;
    let actor = this.#actors.get(id);
    if (!actor) {
      actor = { id, name: undefined, owner: undefined, enemy: false, hostile: false, local: false, tookPart: false };
      this.#actors.set(id, actor);
    }
    if (actor.name !== name) actor.name = text(name) ?? actor.name;
    return actor;
  }

  #readParties(type: string, data: Data, dealings: Interactions): void {
    const source = this.#meet(sourceOf(data), data.sourceName);
    const target = this.#meet(targetOf(data), data.targetName);
    if (!source && !target) this.#meet(actorOf(data), data.name);
    if (target) target.tookPart = true;
    if (!source) return;
    source.tookPart = true;
    if (data.ownerId !== undefined) source.owner ??= this.#meet(text(data.ownerId));
    if (target && target !== source) dealings.note(type, source, target);
  }

  #describe(actor: Actor, announced: Data, partyIds: Set<string>): void {
    const role = roleOf(actor.id, announced);
    // NPC allies may be given an owner, but they have a place in the party and fight in their own right.
    const standsAlone = role === 'player' || partyIds.has(actor.id);
    const owner = this.#meet(text(announced.ownerId)) ?? actor.owner;
    actor.owner = standsAlone || owner === actor ? undefined : owner;
    actor.role = actor.owner && announced.role === undefined ? 'pet' : role;
    actor.job = text(announced.job);
    actor.local = announced.local === true;
    actor.hostile = announced.hostile === true && role === 'player';
    actor.enemy = role === 'npc' && announced.hostile !== false && !partyIds.has(actor.id);
  }
}

/** The end of an actor's chain of owners. The chain is cut short, as a producer could make it a circle. */
export function leaderOf(actor: Actor): Actor {
  return actor.owner?.owner?.owner ?? actor.owner?.owner ?? actor.owner ?? actor;
}

export function labelOf({ id, name, role, job, owner, enemy, hostile }: Actor) {
  return {
    id,
    name,
    job,
    role: role === 'player' ? undefined : role,
    ownerId: owner?.id,
    hostile: enemy || hostile || undefined,
  };
}

/** The actors that a tool's argument means, in any of these fights. */
export function findActors(rosters: Roster[], query: string): Set<Actor> {
  const found = rosters.flatMap((roster) => roster.find(query));
  if (found.length > 0) return new Set(found);
  const known = rosters.flatMap((roster) => roster.all()).filter((actor) => actor.role !== 'pet');
  known.sort((a, b) => Number(a.enemy) - Number(b.enemy));
  const names = [...new Set(known.map((actor) => actor.name ?? actor.id))].slice(0, 30).join(', ');
  throw new AfterlogError(
    'not_found',
    `No actor here is ${quote(String(asGiven(query)))}. Give an id or one of these names: ${names}.`,
  );
}
