import { z } from 'zod';
import type { EventInput } from '../../events/event.js';
import { type ConnectorSession, gapEvent, type RecordOptions } from '../connector.js';
import { compareStates } from '../polled/state-changes.js';
import { CHAT_PAGE, chatReadSchema, readChat } from './chat.js';
import { clientSchema, type GameClient, reconcile } from './clients.js';
import { logPositionSchema, logReadSchema, readLogPage } from './log-tail.js';
import { situationSchema } from './situation.js';
import { type Answer, type Instance, NO_CLIENT, type UtilityClient } from './utility.js';

const positionSchema = z.object({
  clients: z.array(clientSchema).default([]),
  /** By launcher profile. */
  logs: z.array(z.tuple([z.string(), logPositionSchema])).default([]),
});

type ReaderSettings = { name: string; logs: boolean; state: boolean };

/** Reads the game clients one after another, because they answer through a pipe that takes one request at a time. */
export class BridgeReader {
  readonly #utility: UtilityClient;
  readonly #session: ConnectorSession;
  readonly #settings: ReaderSettings;
  readonly #position: z.output<typeof positionSchema>;
  /**
   * Clients that could not be read for a while and still need a `gap` event. The supervisor's gap for an outage covers
   * only the client whose source is the connector's name.
   */
  readonly #needGap = new WeakSet<GameClient>();

  constructor(utility: UtilityClient, session: ConnectorSession, settings: ReaderSettings) {
    this.#utility = utility;
    this.#session = session;
    this.#settings = settings;
    this.#position = positionSchema.safeParse(session.saved()).data ?? positionSchema.parse({});
    this.#markForGap(this.#position.clients, true);
  }

  /** On the first poll, the chat already in the plugins' buffers is stored as imported. */
  async poll(isFirstPoll: boolean): Promise<void> {
    const instances = await this.#instances();
    if (!instances) return;
    if (instances.length === 0) return this.#session.down(NO_CLIENT);
    const { clients, events } = reconcile(this.#position.clients, instances, this.#settings.name);
    this.#position.clients = clients;
    if (events.length > 0) await this.#record(events);

    const refusals = new Map<GameClient, string>();
    for (const instance of instances) {
      const client = clients.find(({ epoch }) => epoch === instance.epoch);
      if (!client) continue;
      const refusal = await this.#readChat(instance, client, isFirstPoll);
      if (refusal) refusals.set(client, refusal);
      else if (this.#settings.state) await this.#readState(instance, client);
    }
    const [refusal] = refusals.values();
    const isOutage = refusals.size === instances.length;
    this.#markForGap(refusals.keys(), isOutage);
    if (refusal && isOutage) return this.#session.down(refusal);
    if (refusal) this.#session.warn(refusal);
    const profiles = new Map(instances.map((instance) => [instance.profile, instance]));
    if (this.#settings.logs) for (const instance of profiles.values()) await this.#readLog(instance);
  }

  #markForGap(clients: Iterable<GameClient>, isOutage: boolean): void {
    for (const client of clients) if (!(isOutage && client.source === this.#settings.name)) this.#needGap.add(client);
  }

  async #instances(): Promise<Instance[] | undefined> {
    return this.#unwrap(await this.#utility.instances());
  }

  /** Returns why the client did not answer, if it did not. */
  async #readChat(instance: Instance, client: GameClient, imported: boolean): Promise<string | undefined> {
    for (let hasMore = true; hasMore; ) {
      const range = { cursor: client.chatCursor, limit: CHAT_PAGE };
      const answer = await this.#utility.feed('chat', instance, range, chatReadSchema);
      if ('refusal' in answer) return answer.refusal;
      this.#session.up();
      const read = this.#unwrap(answer);
      if (!read || (read.entries.length === 0 && read.nextCursor >= client.chatCursor)) return undefined;
      // Discard the page if the plugin has reloaded since it was listed. These lines would belong to the new load,
      // which will be read from its start, so they would be stored twice.
      if (!(await this.#instances())?.some(({ epoch }) => epoch === client.epoch)) return undefined;

      const { cursor, gaps, events } = readChat(read, client.chatCursor, this.#session.attempt);
      hasMore = read.entries.length >= CHAT_PAGE && cursor !== client.chatCursor;
      client.chatCursor = cursor;
      await this.#record(imported ? events : [...gaps, ...events], { imported }, client);
    }
    return undefined;
  }

  async #readState(instance: Instance, client: GameClient): Promise<void> {
    if (this.#needGap.delete(client)) {
      await this.#record([gapEvent({ reason: 'The game client could not be read for a while.' })], {}, client);
    }
    const situation = this.#unwrap(await this.#utility.situation(instance, situationSchema));
    if (!situation) return;
    const { state, events } = compareStates(client.state, situation.state);
    client.state = state;
    const stamped = events.map((event) => ({ ...event, timestamp: situation.timestamp }));
    if (stamped.length > 0) await this.#record(stamped, {}, client);
  }

  async #readLog(instance: Instance): Promise<void> {
    const read = async (cursor: number | undefined, limit: number) =>
      this.#unwrap(await this.#utility.feed('logs', instance, { cursor, limit }, logReadSchema));
    const positions = new Map(this.#position.logs);
    // Limit the pages per poll, so that the chat buffer does not overflow while a log backlog is read.
    for (let pages = 0, hasMore = true; hasMore && pages < 10; pages++) {
      const position = positions.get(instance.profile);
      const step = await readLogPage(position, read);
      if (!step) return;
      this.#position.logs = [...positions.set(instance.profile, step.position)];
      await this.#record(step.events, { imported: !position, problems: step.problems });
      hasMore = step.hasMore;
    }
  }

  #unwrap<Receipt>(answer: Answer<Receipt>): Receipt | undefined {
    if ('receipt' in answer) return answer.receipt;
    if ('malformed' in answer) this.#session.skip(answer.malformed);
    else this.#session.warn(answer.refusal);
    return undefined;
  }

  #record(events: EventInput[], options: RecordOptions = {}, client?: GameClient): Promise<void> {
    const sourced = client ? events.map((event) => ({ ...event, source: client.source })) : events;
    return this.#session.record(sourced, { ...options, position: structuredClone(this.#position) });
  }
}
