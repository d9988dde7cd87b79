import { z } from 'zod';
import { type Data, type EventInput, isData } from '../../events/event.js';
import { gapEvent, type RecordOptions } from '../connector.js';
import { type Seen, seenSchema, unseen, withSeen } from '../runtime/seen.js';
import { type Creature, Creatures, type Hp, hpSchema, referenceSchema } from './creatures.js';
import { eventsOfHpChange } from './hit-points.js';
import { additions, dated, eventsOfMessage, type Reading } from './messages.js';
import { GAME, runningTrackers, trackerEvents, trackerSchema, within } from './trackers.js';
import { documentsIn, textIn } from './values.js';
import { type Envelope, parentIdOf, type Snapshot, sceneName, World } from './world.js';

const MESSAGES_PER_BATCH = 200;
const WORLDS_REMEMBERED = 8;
const NOTHING_SEEN: Seen = { floor: -1, recent: [] };

/** What the log already says of the table, so that a new snapshot can be compared with it. */
const memorySchema = z.object({
  worldId: z.string().optional(),
  /** Per world, the latest last. */
  chat: z.array(z.tuple([z.string(), seenSchema])).default([]),
  trackers: z.array(trackerSchema).default([]),
  /** Of the players and the combatants. */
  hp: z.array(z.tuple([referenceSchema, hpSchema])).default([]),
  online: z.array(z.string()).default([]),
  paused: z.boolean().optional(),
  sceneId: z.string().optional(),
});

interface TableOptions extends Pick<Reading, 'includePrivate' | 'attempt'> {
  name: string;
  hpPath: string;
}

/** Follows one world from its snapshot on, and words what happens in it as events. */
export class Table {
  readonly world: World;
  readonly #snapshot: Pick<Snapshot, 'userId' | 'paused' | 'activeUsers'>;
  readonly #worldId: string;
  readonly #scope: Reading & TableOptions & { creatures: Creatures };
  #memory: z.output<typeof memorySchema>;

  constructor(snapshot: Snapshot, saved: unknown, options: TableOptions) {
    const { userId, paused, activeUsers } = snapshot;
    this.world = new World(snapshot);
    this.#snapshot = { userId, paused, activeUsers };
    this.#worldId = snapshot.world.id;
    this.#scope = { ...options, world: this.world, creatures: new Creatures(this.world, options.hpPath) };
    this.#memory = memorySchema.safeParse(saved).data ?? memorySchema.parse({});
  }

  /** To be committed with the events given so far. */
  get position(): unknown {
    return { ...this.#memory };
  }

  /** What changed while nothing was listening: chat in full, and the rest as net differences. */
  *catchUp(): Iterable<[events: EventInput[], options?: RecordOptions]> {
    if (this.#memory.worldId !== this.#worldId) {
      const { chat, trackers } = this.#memory;
      this.#memory = memorySchema.parse({ worldId: this.#worldId, chat });
      yield [trackerEvents(trackers, [], true)];
    }
    // The outage's own gap reaches only the fight that has the connector's source.
    const others = this.#memory.trackers.filter(({ source }) => source !== this.#scope.name);
    yield [others.map(({ source }) => ({ ...gapEvent({ reason: 'The connection to Foundry was lost.' }), source }))];
    yield* this.#missedChat();

    const netHp = this.#memory.hp.flatMap(([reference, before]) => {
      const events = this.#hpEvents(this.#scope.creatures.find(reference), before, {});
      return events.map((event) => ({ ...event, data: { ...event.data, net: true } }));
    });
    const { activeUsers, paused } = this.#snapshot;
    const users = [...new Set([...this.#memory.online, ...activeUsers])];
    const presence = users.flatMap((userId) => this.presence(userId, activeUsers.includes(userId)));
    yield [[...netHp, ...this.#review(true), ...presence, ...this.pause(paused)]];
  }

  modify(envelope: Envelope): EventInput[] {
    const { type, action } = envelope;
    if (type === 'ChatMessage') return this.#modifyChat(envelope);
    const mayHurt = action === 'update' && (type === 'Actor' || type === 'Token');
    if (mayHurt) return [...this.#modifyHp(envelope), ...this.#review(false)];
    this.world.apply(envelope);
    return this.#review(false);
  }

  presence(userId: string, active: boolean): EventInput[] {
    const { online } = this.#memory;
    const user = this.world.nameOf('User', userId);
    if (user === undefined || userId === this.#snapshot.userId || online.includes(userId) === active) return [];
    this.#memory.online = active ? [...online, userId] : online.filter((id) => id !== userId);
    return [this.#atTable({ type: 'presence', kind: 'state', subject: user, data: { user, active } })];
  }

  pause(paused: boolean, options?: unknown): EventInput[] {
    if ((this.#memory.paused ?? false) === paused) return [];
    this.#memory.paused = paused;
    const user = this.world.nameOf('User', isData(options) && options.userId);
    return [this.#atTable({ type: 'pause', kind: 'state', data: { paused, user } })];
  }

  get #seen(): Seen | undefined {
    return new Map(this.#memory.chat).get(this.#worldId);
  }

  #markSeen(messages: Data[]): void {
    const seen = withSeen(this.#seen ?? NOTHING_SEEN, messages.map(dated));
    const others = this.#memory.chat.filter(([worldId]) => worldId !== this.#worldId).slice(1 - WORLDS_REMEMBERED);
    this.#memory.chat = [...others, [this.#worldId, seen]];
  }

  *#missedChat(): Iterable<[EventInput[], RecordOptions]> {
    const imported = this.#seen === undefined;
    const missed = unseen(this.#seen ?? NOTHING_SEEN, this.world.all('ChatMessage').map(dated));
    do {
      const messages = missed.splice(0, MESSAGES_PER_BATCH).map(({ document }) => document);
      this.#markSeen(messages);
      yield [messages.flatMap((message) => this.#newMessage(message)), { imported }];
    } while (missed.length > 0);
  }

  #read(message: Data | undefined): EventInput[] {
    return message ? this.#scope.attempt('A chat message', () => eventsOfMessage(message, this.#scope)) : [];
  }

  #newMessage(message: Data): EventInput[] {
    const timestamp = dated(message).time || undefined;
    return this.#read(message).map((event) => this.#atTable({ ...event, timestamp }));
  }

  /** An update does not repeat `whisper`, so the whole message is judged again. */
  #modifyChat(envelope: Envelope): EventInput[] {
    const find = ({ _id }: Data) => this.world.find('ChatMessage', _id);
    const changes = documentsIn(envelope.result).map((change) => ({ change, old: find(change) }));
    this.world.apply(envelope);
    if (envelope.action === 'update') {
      const added = changes.flatMap(({ change, old }) => additions(this.#read(old), this.#read(find(change))));
      return added.map((event) => this.#atTable(event));
    }
    const created = changes.filter(({ old }) => !old).map(({ change }) => change);
    this.#markSeen(created);
    return created.flatMap((message) => this.#newMessage(message));
  }

  #modifyHp(envelope: Envelope): EventInput[] {
    const { creatures } = this.#scope;
    const changes = documentsIn(envelope.result).filter((change) => creatures.touchesHp(change));
    const touched = changes.flatMap(({ _id }) => {
      const id = textIn(_id);
      return (
        creatures.find(envelope.type === 'Actor' ? { actorId: id } : { sceneId: parentIdOf(envelope), tokenId: id }) ??
        []
      );
    });
    this.world.apply(envelope);
    // One operation can update many, and then its amounts hold for only one of them.
    const { dnd5e, damageTaken, ...shared } = envelope.operation;
    const operation = envelope.result.length === 1 ? envelope.operation : shared;
    return touched.flatMap(({ reference, hp }) => this.#hpEvents(creatures.find(reference), hp, operation));
  }

  #hpEvents(found: Creature | undefined, before: Hp | undefined, operation: Data): EventInput[] {
    const { creatures, includePrivate } = this.#scope;
    if (!found) return [];
    const creature = creatures.combatants().find(({ id }) => id === found.id) ?? found;
    if (creature.hidden && !includePrivate) return [];
    const showsTotals = includePrivate || creature.role === 'player';
    const tracker = this.#memory.trackers.find(({ fighters }) => fighters.some(({ id }) => id === creature.id));
    return eventsOfHpChange({ creature, before, operation, showsTotals }).map((event) =>
      tracker ? within(tracker, event) : this.#atTable(event),
    );
  }

  /** Compares the scene and the trackers with what the log says of them. */
  #review(unobserved: boolean): EventInput[] {
    const { creatures } = this.#scope;
    const before = this.#memory;
    const scene = this.world.all('Scene').find(({ active }) => active === true);
    const sceneId = textIn(scene?._id) ?? before.sceneId;
    const trackers = runningTrackers(before.trackers, this.#scope);
    const watched = new Map(
      [...creatures.players(), ...creatures.combatants()].map((creature) => [creature.id, creature]),
    );
    this.#memory = {
      ...before,
      sceneId,
      trackers,
      hp: [...watched.values()].flatMap(({ reference, hp }) => (hp ? [[reference, hp]] : [])),
    };
    const data = { name: sceneName(scene), sceneId, game: GAME };
    const moves = sceneId === before.sceneId ? [] : [{ type: 'map_change', data }];
    return [...moves, ...trackerEvents(before.trackers, trackers, unobserved)];
  }

  /** What concerns the whole table falls in the fight that has the connector's own source. */
  #atTable(event: EventInput): EventInput {
    return within(
      this.#memory.trackers.find(({ source }) => source === this.#scope.name),
      event,
    );
  }
}
