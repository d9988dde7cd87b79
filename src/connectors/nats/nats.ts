import type { Msg } from '@nats-io/transport-node';
import { z } from 'zod';
import { parseJson } from '../../common/json.js';
import { LIMITS } from '../../common/limits.js';
import { asData, type EventInput, hasType } from '../../events/event.js';
import { ENVELOPE_KEYS } from '../../events/validate.js';
import { type ConnectorSession, defineConnector } from '../connector.js';
import { sourceFailure } from '../net/peer.js';
import { identity, timeoutSetting } from '../settings.js';
import { Backlog } from './backlog.js';
import { connectNats } from './connect.js';
import { natsAccess, natsUrl } from './settings.js';

const subjectPattern = z
  .string()
  .regex(/^(([^\s.*>]+|\*)\.)*([^\s.*>]+|\*|>)$/, 'must be a subject such as game.*.events');

const settingsSchema = z.strictObject({
  ...identity('nats'),
  url: natsUrl.default('nats://127.0.0.1:4222'),
  subjects: z.array(subjectPattern).min(1),
  /** The event type for messages that are not already Afterlog events. */
  eventType: z.string().min(1).max(LIMITS.nameLength).default('message'),
  ...natsAccess,
  timeoutMs: timeoutSetting,
});

type Settings = z.output<typeof settingsSchema>;

const isEvent = (value: unknown): value is EventInput =>
  hasType(value) && Object.keys(value).every((key) => ENVELOPE_KEYS.has(key));

function eventsOf(message: Msg, { eventType }: Settings): EventInput[] {
  const value = parseJson(message.string());
  const items = [value].flat();
  if (items.length > 0 && items.every(isEvent)) return items;
  return [{ type: eventType, subject: message.subject, data: asData(value) }];
}

async function listen(settings: Settings, session: ConnectorSession): Promise<void> {
  // Leave reconnecting to the supervisor, so that each outage is recorded.
  const connection = await connectNats(settings, session, { reconnect: false });
  let failure: unknown;
  const fail = (error: unknown) => {
    failure ??= error;
    void connection.close();
  };
  const backlog = new Backlog(session, fail);
  const callback = (error: Error | null, message: Msg) => {
    if (error)
      return fail(sourceFailure(`NATS refused a subscription (${error.message}). Check this user's permissions.`));
    session.up();
    const read = () => session.attempt(`A message on ${message.subject}`, () => eventsOf(message, settings));
    backlog.add(message.data.length, read);
  };
  session.signal.addEventListener('abort', () => void connection.close());
  try {
    session.signal.throwIfAborted();
    // A shared queue group makes overlapping subjects deliver each message only once.
    const queue = `afterlog-${crypto.randomUUID()}`;
    for (const subject of settings.subjects) connection.subscribe(subject, { queue, callback });
    await connection.flush().catch(fail);
    if (!failure) session.up();
    const closing = await connection.closed();
    await backlog.emptied();
    if (failure ?? closing) throw failure ?? closing;
  } finally {
    await connection.close();
  }
}

/** Records the JSON that a game's servers publish on NATS subjects. */
export const natsConnector = defineConnector({
  type: 'nats',
  settings: settingsSchema,
  addressKey: 'url',
  continuity: 'live',
  create: (settings) => (session) => listen(settings, session),
  async probe(settings, context) {
    const connection = await connectNats(settings, context, { reconnect: false });
    const version = connection.info?.version;
    await connection.close();
    return `NATS ${version} answers at ${settings.url}.`;
  },
});
