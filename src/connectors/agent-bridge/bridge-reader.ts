import { z } from 'zod';
import type { EventInput } from '../../events/event.js';
import { type ConnectorSession, gapEvent, type RecordOptions } from '../connector.js';
import { compareStates } from '../polled/state-changes.js';
import { createAttempt } from '../runtime/attempt.js';
import { CHAT_PAGE, chatReadSchema, readChat } from './chat.js';
import { type Client, clientSchema, reconcile } from './clients.js';
import { logMarkSchema, logReadSchema, stepLog } from './log-tail.js';
import { situationSchema } from './situation.js';
import { type Answer, type Instance, NO_CLIENT, type Utility } from './utility.js';

const positionSchema = z.object({
  clients: z.array(clientSchema).default([]),
  /** By launcher profile. */
  logs: z.array(z.tuple([z.string(), logMarkSchema])).default([]),
});

interface Feeds {
  name: string;
  logs: boolean;
  state: boolean;
}

/** Reads every game client in turn, since they answer through a pipe that takes one request at a time. */
export class BridgeReader {
  readonly #utility: Utility;
  readonly #session: ConnectorSession;
  readonly #feeds: Feeds;
  readonly #position: z.output<typeof positionSchema>;
  /** Clients that went unseen for a while. The gap of an outage covers only the one that has the connector's source. */
  readonly #owedGaps = new WeakSet<Client>();

  constructor(utility: Utility, session: ConnectorSession, feeds: Feeds) {
    this.#utility = utility;
    this.#session = session;
    this.#feeds = feeds;
    this.#position = positionSchema.safeParse(session.saved()).data ?? positionSchema.parse({});
    this.#oweGaps(this.#position.clients, true);
  }

  /** With `isFirstLook`, the chat in the plugins' buffers is from before the recording began. */
  async look(isFirstLook: boolean): Promise<void> {
    const instances = await this.#instances();
    if (!instances) return;
    if (instances.length === 0) return this.#session.down(NO_CLIENT);
    const { clients, events } = reconcile(this.#position.clients, instances, this.#feeds.name);
    this.#position.clients = clients;
    if (events.length > 0) await this.#record(events);

    const refusals = new Map<Client, string>();
    for (const instance of instances) {
      const client = clients.find(({ epoch }) => epoch === instance.epoch);
      if (!client) continue;
      const refusal = await this.#readChat(instance, client, isFirstLook);
      if (refusal) refusals.set(client, refusal);
      else if (this.#feeds.state) await this.#readState(instance, client);
    }
    const [refusal] = refusals.values();
    const isOutage = refusals.size === instances.length;
    this.#oweGaps(refusals.keys(), isOutage);
    if (refusal && isOutage) return this.#session.down(refusal);
    if (refusal) this.#session.warn(refusal);
    const profiles = new Map(instances.map((instance) => [instance.profile, instance]));
    if (this.#feeds.logs) for (const instance of profiles.values()) await this.#readLog(instance);
  }

  #oweGaps(clients: Iterable<Client>, isOutage: boolean): void {
    for (const client of clients) if (!(isOutage && client.source === this.#feeds.name)) this.#owedGaps.add(client);
  }

  async #instances(): Promise<Instance[] | undefined> {
    return this.#receiptOf(await this.#utility.instances());
  }

  /** Returns why the client did not answer, if it did not. */
  async #readChat(instance: Instance, client: Client, imported: boolean): Promise<string | undefined> {
    for (let hasMore = true; hasMore; ) {
      const range = { cursor: client.chatCursor, limit: CHAT_PAGE };
      const answer = await this.#utility.feed('chat', instance, range, chatReadSchema);
      if ('refusal' in answer) return answer.refusal;
      this.#session.up();
      const read = this.#receiptOf(answer);
      if (!read || (read.entries.length === 0 && read.nextCursor >= client.chatCursor)) return undefined;
      // A reload since the listing would pass another load's lines off as this one's, to be read again from its start.
      if (!(await this.#instances())?.some(({ epoch }) => epoch === client.epoch)) return undefined;

      const { cursor, gaps, events } = readChat(read, client.chatCursor, createAttempt(this.#session));
      hasMore = read.entries.length >= CHAT_PAGE && cursor !== client.chatCursor;
      client.chatCursor = cursor;
      await this.#record(imported ? events : [...gaps, ...events], { imported }, client);
    }
    return undefined;
  }

  async #readState(instance: Instance, client: Client): Promise<void> {
    if (this.#owedGaps.delete(client)) {
      await this.#record([gapEvent({ reason: 'The game client could not be read for a while.' })], {}, client);
    }
    const situation = this.#receiptOf(await this.#utility.situation(instance, situationSchema));
    if (!situation) return;
    const { state, events } = compareStates(client.state, situation.state);
    client.state = state;
    if (events.length > 0)
      await this.#record(
        events.map((event) => ({ ...event, timestamp: situation.timestamp })),
        {},
        client,
      );
  }

  async #readLog(instance: Instance): Promise<void> {
    const read = async (cursor: number | undefined, limit: number) =>
      this.#receiptOf(await this.#utility.feed('logs', instance, { cursor, limit }, logReadSchema));
    const marks = new Map(this.#position.logs);
    // A few pages at most, so that a backlog of logs cannot make the chat buffer overflow.
    for (let pages = 0, hasMore = true; hasMore && pages < 10; pages++) {
      const mark = marks.get(instance.profile);
      const step = await stepLog(mark, read);
      if (!step) return;
      this.#position.logs = [...marks.set(instance.profile, step.mark)];
      await this.#record(step.events, { imported: !mark, problems: step.problems });
      hasMore = step.hasMore;
    }
  }

  #receiptOf<Receipt>(answer: Answer<Receipt>): Receipt | undefined {
    if ('receipt' in answer) return answer.receipt;
    if ('garbage' in answer) this.#session.skip(answer.garbage);
    else this.#session.warn(answer.refusal);
    return undefined;
  }

  #record(events: EventInput[], options: RecordOptions = {}, client?: Client): Promise<void> {
    const sourced = client ? events.map((event) => ({ ...event, source: client.source })) : events;
    return this.#session.record(sourced, { ...options, position: structuredClone(this.#position) });
  }
}
