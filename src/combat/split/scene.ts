import type { Data, RecordedEvent } from '../../events/event.js';
import { actorOf, dataOf, expiryOf, sourceOf, statusOf, targetOf, text } from '../fields.js';
import { memberIdsOf, mergeAnnouncements, type Role, roleOf } from '../roles.js';
import { SavedEvents, type SavedSplitterState, type SaveValue } from './saved-events.js';

const PRE_PULL_MS = 15_000;
const PRE_PULL_TYPES = new Set(['cast_start', 'cast_stop', 'cast', 'damage', 'heal', 'miss', 'absorb', 'hp']);
/** A new zone's actors may be announced just before the zone is. */
const ZONE_IN_MS = 10_000;
/** Players go on hitting each other after a round or match is decided. It is no new fight for this long. */
const AFTER_MATCH_MS = 120_000;

/**
 * The context that a later fight will need from a source: the zone, the actors, their statuses and their latest
 * actions.
 */
export class Scene {
  /** The latest event about each of `zone`, `party` and `local`. */
  readonly #setting: SavedEvents;
  /** Players are kept apart from other actors, so that many summons and enemies cannot evict them. */
  readonly #players: SavedEvents;
  readonly #others: SavedEvents;
  readonly #statuses: SavedEvents;
  readonly #prePull: SavedEvents;
  /** Undeclared actors that attacked an earlier fight's boss. A fight gets no copy of these events. */
  readonly #pastPlayers: SavedEvents;
  /** The `combat_end` of an arena match, until the next one starts or the arena is left. A fight gets no copy of it. */
  readonly #matchEnd: SavedEvents;
  #partyIds: Set<string> | undefined;

  constructor(saved: SavedSplitterState) {
    this.#setting = new SavedEvents('setting', 3, saved);
    this.#players = new SavedEvents('player', 256, saved);
    this.#others = new SavedEvents('actor', 512, saved);
    this.#statuses = new SavedEvents('status', 2048, saved);
    this.#prePull = new SavedEvents('prePull', 1024, saved);
    this.#pastPlayers = new SavedEvents('pastPlayer', 256, saved);
    this.#matchEnd = new SavedEvents('matchEnd', 1, saved);
    this.#readParty();
  }

  get zone(): Data | undefined {
    const event = this.#setting.get('zone');
    return event && dataOf(event);
  }

  get localId(): string | undefined {
    return actorOf(dataOf(this.#setting.get('local')));
  }

  /** Whether the source declares its players. One that declares only the player who wrote the log may have others. */
  get declaresPlayers(): boolean {
    return this.#players.size > (this.#players.get(this.localId ?? '') ? 1 : 0);
  }

  isJustAfterMatch(timestamp: number): boolean {
    const end = this.#matchEnd.get('');
    return end !== undefined && Math.abs(timestamp - end.timestamp) < AFTER_MATCH_MS;
  }

  wasPlayer(id: string): boolean {
    return this.#pastPlayers.get(id) !== undefined;
  }

  rememberPlayer(id: string, attack: RecordedEvent): void {
    if (!this.wasPlayer(id)) this.#pastPlayers.set(id, attack);
  }

  announced(id: string): Data {
    return dataOf(this.#players.get(id) ?? this.#others.get(id));
  }

  roleOf(id: string): Role | undefined {
    return roleOf(id, this.announced(id));
  }

  /** Whether an actor is on the side of the player who wrote the log, or undefined if that is unknown. */
  isOurs(id: string | undefined, ownerId?: string): boolean | undefined {
    if (id === undefined) return undefined;
    const announced = this.announced(id);
    if (announced.hostile === true) return false;
    const rootOwnerId = ownerId ?? text(announced.ownerId) ?? id;
    if (this.#partyIds?.has(id) || this.#partyIds?.has(rootOwnerId)) return true;
    const rootOwner = rootOwnerId === id ? announced : this.announced(rootOwnerId);
    const role = roleOf(rootOwnerId, rootOwner);
    if (role === 'npc' || rootOwner.hostile === true) return false;
    // Once the party is known, other players are bystanders, whose fights are their own.
    if (role === 'player' && this.#partyIds && this.localId !== undefined) return rootOwnerId === this.localId;
    return role && true;
  }

  observe(event: RecordedEvent): void {
    const data = dataOf(event);
    switch (event.type) {
      case 'map_change':
        this.#enterZone(event);
        break;
      case 'combat_start':
        this.#matchEnd.delete('');
        break;
      case 'combat_end':
        if (data.mark === 'arena') this.#matchEnd.set('', event);
        break;
      case 'party_change':
        this.#setting.set('party', event);
        this.#readParty();
        break;
      case 'actor':
        this.#announce(event);
        break;
      case 'actor_removed':
        this.#remove(actorOf(data));
        break;
      case 'status_gain':
        this.#statuses.set(statusKey(data), event);
        break;
      case 'status_loss':
        this.#loseStatus(data);
        break;
    }
  }

  /** Keeps an event from outside a fight for a short time, in case a fight is about to begin. */
  holdForPull(event: RecordedEvent): void {
    if (!PRE_PULL_TYPES.has(event.type)) return;
    this.#prePull.deleteOldestWhile((held) => held.timestamp < event.timestamp - PRE_PULL_MS);
    this.#prePull.set(String(event.id), event);
  }

  /** The earlier events that make a fight starting now self-contained, in log order. */
  takeEventsForFight(startedAt: number): RecordedEvent[] {
    this.#statuses.deleteWhere((gain) => expiryOf(dataOf(gain), gain.timestamp) <= startedAt);
    this.#prePull.deleteWhere((held) => Math.abs(startedAt - held.timestamp) > PRE_PULL_MS);
    const byId = new Map(this.#tables().flatMap((table) => table.values().map((event) => [event.id, event] as const)));
    this.#prePull.deleteWhere(() => true);
    return [...byId.values()].sort((a, b) => a.id - b.id);
  }

  forget(test: (event: RecordedEvent) => boolean): void {
    for (const table of [...this.#tables(), this.#pastPlayers, this.#matchEnd]) table.deleteWhere(test);
    this.#readParty();
  }

  save(saveValue: SaveValue): void {
    for (const table of [...this.#tables(), this.#pastPlayers, this.#matchEnd]) table.save(saveValue);
  }

  #tables(): SavedEvents[] {
    return [this.#setting, this.#players, this.#others, this.#statuses, this.#prePull];
  }

  #readParty(): void {
    const party = dataOf(this.#setting.get('party'));
    this.#partyIds = Array.isArray(party.memberIds) ? new Set(memberIdsOf(party)) : undefined;
  }

  #enterZone(event: RecordedEvent): void {
    const moved = this.zone !== undefined && !isSameZone(this.zone, dataOf(event));
    if (moved || !this.zone) this.#matchEnd.delete('');
    this.#setting.set('zone', event);
    if (!moved) return;
    this.#prePull.deleteWhere(() => true);
    for (const actor of this.#others.values()) {
      const leftBehind = dataOf(actor).role === 'npc' && actor.timestamp < event.timestamp - ZONE_IN_MS;
      if (leftBehind) this.#remove(actorOf(dataOf(actor)));
    }
  }

  #announce(event: RecordedEvent): void {
    const id = actorOf(dataOf(event));
    if (id === undefined) return;
    if (dataOf(event).local === true) this.#setting.set('local', event);
    const data = mergeAnnouncements(this.announced(id), dataOf(event));
    const isPlayer = roleOf(id, data) === 'player';
    (isPlayer ? this.#others : this.#players).delete(id);
    (isPlayer ? this.#players : this.#others).set(id, { ...event, data });
  }

  #remove(id: string | undefined): void {
    if (id === undefined) return;
    this.#players.delete(id);
    this.#others.delete(id);
    this.#statuses.deleteWhere((gain) => targetOf(dataOf(gain)) === id);
  }

  #loseStatus(data: Data): void {
    const key = statusKey(data);
    // A loss that names no source ends the status whoever gave it.
    if (sourceOf(data) === undefined) this.#statuses.deleteWhere((_, heldKey) => heldKey.startsWith(key));
    else this.#statuses.delete(key);
  }
}

function statusKey(data: Data): string {
  return `${targetOf(data)}|${statusOf(data)}|${sourceOf(data) ?? ''}`;
}

export function isSameZone(a: Data, b: Data): boolean {
  return (text(a.to) ?? text(a.name)) === (text(b.to) ?? text(b.name));
}
