import { z } from 'zod';
import { type Data, type EventInput, isData } from '../../events/event.js';
import { gapEvent, type RecordOptions } from '../connector.js';
import { type Seen, seenSchema, unseen, withSeen } from '../runtime/seen.js';
import { type Creature, Creatures, type Hp, hpSchema, referenceSchema } from './creatures.js';
import { documentsIn, textIn, touches } from './documents.js';
import { eventsOfHpChange } from './hit-points.js';
import { additions, dated, eventsOfMessage, type MessageContext } from './messages.js';
import { GAME, inTracker, runningTrackers, trackerEvents, trackerSchema } from './trackers.js';
import { type Envelope, parentIdOf, type Snapshot, sceneName, World } from './world.js';

const MESSAGES_PER_BATCH = 200;
const MAX_WORLDS = 8;
const NOTHING_SEEN: Seen = { floor: -1, recent: [] };

/** The world's state as last recorded, which a new snapshot is compared with. */
const positionSchema = z.object({
  worldId: z.string().optional(),
  /** The recorded chat messages of each world, with the most recently used world last. */
  chat: z.array(z.tuple([z.string(), seenSchema])).default([]),
  trackers: z.array(trackerSchema).default([]),
  /** The HP of players and combatants. */
  hp: z.array(z.tuple([referenceSchema, hpSchema])).default([]),
  online: z.array(z.string()).default([]),
  paused: z.boolean().optional(),
  sceneId: z.string().optional(),
});

interface TranslatorOptions extends Pick<MessageContext, 'includePrivate' | 'attempt'> {
  name: string;
  hpPath: string;
}

/** Turns one world's snapshot and later broadcasts into events. */
export class WorldTranslator {
  readonly world: World;
  readonly #snapshot: Pick<Snapshot, 'paused' | 'activeUsers'>;
  readonly #worldId: string;
  readonly #context: MessageContext & TranslatorOptions & { creatures: Creatures };
  #state: z.output<typeof positionSchema>;

  constructor(snapshot: Snapshot, saved: unknown, options: TranslatorOptions) {
    const { paused, activeUsers } = snapshot;
    this.world = new World(snapshot);
    this.#snapshot = { paused, activeUsers };
    this.#worldId = snapshot.world.id;
    this.#context = { ...options, world: this.world, creatures: new Creatures(this.world, options.hpPath) };
    this.#state = positionSchema.safeParse(saved).data ?? positionSchema.parse({});
  }

  /** The position to commit with the events returned so far. */
  get position(): unknown {
    return { ...this.#state };
  }

  /** Batches for what changed while disconnected: every chat message, and the net difference in everything else. */
  *catchUp(): Iterable<[events: EventInput[], options?: RecordOptions]> {
    if (this.#state.worldId !== this.#worldId) {
      const { chat, trackers } = this.#state;
      this.#state = positionSchema.parse({ worldId: this.#worldId, chat });
      yield [trackerEvents(trackers, [], true)];
    }
    // The supervisor's gap covers only the source with the connector's name, so other trackers need their own.
    const others = this.#state.trackers.filter(({ source }) => source !== this.#context.name);
    yield [others.map(({ source }) => ({ ...gapEvent({ reason: 'The connection to Foundry was lost.' }), source }))];
    yield* this.#missedChat();

    const netHp = this.#state.hp.flatMap(([reference, before]) => {
      const events = this.#hpEvents(this.#context.creatures.find(reference), before, {});
      return events.map((event) => ({ ...event, data: { ...event.data, net: true } }));
    });
    const { activeUsers, paused } = this.#snapshot;
    const users = [...new Set([...this.#state.online, ...activeUsers])];
    const presence = users.flatMap((userId) => this.presence(userId, activeUsers.includes(userId)));
    yield [[...netHp, ...this.#diffState(true), ...presence, ...this.pause(paused)]];
  }

  modify(envelope: Envelope): EventInput[] {
    const { type, action } = envelope;
    if (type === 'ChatMessage') return this.#modifyChat(envelope);
    const mayHurt = action === 'update' && (type === 'Actor' || type === 'Token');
    if (mayHurt) return [...this.#modifyHp(envelope), ...this.#diffState(false)];
    this.world.apply(envelope);
    return this.#diffState(false);
  }

  presence(userId: string, active: boolean): EventInput[] {
    const { online } = this.#state;
    const user = this.world.nameOf('User', userId);
    if (user === undefined || userId === this.world.ownUserId || online.includes(userId) === active) return [];
    this.#state.online = active ? [...online, userId] : online.filter((id) => id !== userId);
    return [this.#inMainTracker({ type: 'presence', kind: 'state', subject: user, data: { user, active } })];
  }

  pause(paused: boolean, options?: unknown): EventInput[] {
    if ((this.#state.paused ?? false) === paused) return [];
    this.#state.paused = paused;
    const user = this.world.nameOf('User', isData(options) && options.userId);
    return [this.#inMainTracker({ type: 'pause', kind: 'state', data: { paused, user } })];
  }

  get #seen(): Seen | undefined {
    return new Map(this.#state.chat).get(this.#worldId);
  }

  #markSeen(messages: Data[]): void {
    const seen = withSeen(this.#seen ?? NOTHING_SEEN, messages.map(dated));
    const others = this.#state.chat.filter(([worldId]) => worldId !== this.#worldId).slice(1 - MAX_WORLDS);
    this.#state.chat = [...others, [this.#worldId, seen]];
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
    return message ? this.#context.attempt('A chat message', () => eventsOfMessage(message, this.#context)) : [];
  }

  #newMessage(message: Data): EventInput[] {
    const timestamp = dated(message).time || undefined;
    return this.#read(message).map((event) => this.#inMainTracker({ ...event, timestamp }));
  }

  /** An update omits unchanged fields such as `whisper`, so the whole merged message is filtered again. */
  #modifyChat(envelope: Envelope): EventInput[] {
    const find = ({ _id }: Data) => this.world.find('ChatMessage', _id);
    const changes = documentsIn(envelope.result).map((change) => ({ change, old: find(change) }));
    this.world.apply(envelope);
    if (envelope.action === 'update') {
      const added = changes.flatMap(({ change, old }) => additions(this.#read(old), this.#read(find(change))));
      return added.map((event) => this.#inMainTracker(event));
    }
    const created = changes.filter(({ old }) => !old).map(({ change }) => change);
    this.#markSeen(created);
    return created.flatMap((message) => this.#newMessage(message));
  }

  #modifyHp(envelope: Envelope): EventInput[] {
    const { creatures, hpPath } = this.#context;
    const path = envelope.type === 'Actor' ? hpPath : `delta.${hpPath}`;
    const changes = documentsIn(envelope.result).filter((change) => touches(change, path));
    const touched = changes.flatMap(({ _id }) => {
      const id = textIn(_id);
      const reference = envelope.type === 'Actor' ? { actorId: id } : { sceneId: parentIdOf(envelope), tokenId: id };
      return creatures.find(reference) ?? [];
    });
    this.world.apply(envelope);
    // An operation can update several documents, and its attached amounts then apply to only one of them.
    const { dnd5e, damageTaken, ...shared } = envelope.operation;
    const operation = envelope.result.length === 1 ? envelope.operation : shared;
    return touched.flatMap(({ reference, hp }) => this.#hpEvents(creatures.find(reference), hp, operation));
  }

  #hpEvents(found: Creature | undefined, before: Hp | undefined, operation: Data): EventInput[] {
    const { creatures, includePrivate } = this.#context;
    if (!found) return [];
    const creature = creatures.combatants().find(({ id }) => id === found.id) ?? found;
    if (creature.hidden && !includePrivate) return [];
    const showsTotals = includePrivate || creature.role === 'player';
    const tracker = this.#state.trackers.find(({ fighters }) => fighters.some(({ id }) => id === creature.id));
    return eventsOfHpChange({ creature, before, operation, showsTotals }).map((event) =>
      tracker ? inTracker(tracker, event) : this.#inMainTracker(event),
    );
  }

  /** Returns events for how the active scene and the trackers differ from their recorded state. */
  #diffState(unobserved: boolean): EventInput[] {
    const { creatures } = this.#context;
    const before = this.#state;
    const scene = this.world.all('Scene').find(({ active }) => active === true);
    const sceneId = textIn(scene?._id) ?? before.sceneId;
    const trackers = runningTrackers(before.trackers, this.#context);
    const watched = new Map(
      [...creatures.players(), ...creatures.combatants()].map((creature) => [creature.id, creature]),
    );
    this.#state = {
      ...before,
      sceneId,
      trackers,
      hp: [...watched.values()].flatMap(({ reference, hp }) => (hp ? [[reference, hp]] : [])),
    };
    const data = { name: sceneName(scene), sceneId, game: GAME };
    const moves = sceneId === before.sceneId ? [] : [{ type: 'map_change', data }];
    return [...moves, ...trackerEvents(before.trackers, trackers, unobserved)];
  }

  /** Attaches a world-wide event to the tracker whose source is the connector's name, if one is running. */
  #inMainTracker(event: EventInput): EventInput {
    const main = this.#state.trackers.find(({ source }) => source === this.#context.name);
    return inTracker(main, event);
  }
}
