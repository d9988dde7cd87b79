import { EventEmitter, once } from 'node:events';
import type { RawData, WebSocket } from 'ws';
import { z } from 'zod';
import { pause } from '../../common/async.js';
import { parseJson } from '../../common/json.js';
import { LIMITS, MiB } from '../../common/limits.js';
import { type Data, isData } from '../../events/event.js';
import { type ConnectorContext, type ConnectorSession, defineConnector } from '../connector.js';
import { causeOf, sourceFailure } from '../net/peer.js';
import { Relay } from '../runtime/relay.js';
import { identity, timeoutSetting, urlSetting } from '../settings.js';
import { STATES } from './frames.js';
import { Translator } from './translator.js';

const settingsSchema = z.strictObject({
  ...identity('overlayplugin'),
  url: urlSetting('ws', 'ws://127.0.0.1:10501/ws'),
  keepRaw: z.boolean().default(false),
  timeoutMs: timeoutSetting,
});
type Settings = z.output<typeof settingsSchema>;

/** A message holds its log line twice: whole, and split into fields. */
const MAX_MESSAGE_BYTES = 2 * LIMITS.lineBytes;
const GET_VERSION = JSON.stringify({ call: 'getVersion', rseq: 1 });
const GET_COMBATANTS = JSON.stringify({ call: 'getCombatants', rseq: 2 });
const SUBSCRIBE = JSON.stringify({ call: 'subscribe', events: ['LogLine', 'CombatData', ...STATES.keys()] });

const noAnswerError = ({ url }: Settings) =>
  sourceFailure(`OverlayPlugin does not answer at ${url}. Check that it runs, and that the address ends in /ws.`);

/** Sends `greeting` once open. Add listeners before awaiting anything: a message can arrive with the handshake. */
async function openSocket({ url, timeoutMs }: Settings, { signal }: ConnectorContext, greeting: string[]) {
  const { WebSocket } = await import('ws');
  signal.throwIfAborted();
  // With validation on, one message of invalid UTF-8 would close the whole connection.
  const socket = new WebSocket(url, { handshakeTimeout: timeoutMs, skipUTF8Validation: true });
  signal.addEventListener('abort', () => socket.terminate());
  socket.on('error', () => {});
  socket.on('open', () => {
    for (const message of greeting) socket.send(message);
  });
  const closed = once(socket, 'close').catch((error) => {
    const remedy = 'Start IINACT, or in ACT start the server under Plugins, OverlayPlugin WSServer.';
    throw sourceFailure(`OverlayPlugin cannot be reached at ${url}: ${causeOf(error)}. ${remedy}`, error);
  });
  return { socket, closed };
}

function parseMessage(frame: RawData): Data {
  if (!Buffer.isBuffer(frame) || frame.length > MAX_MESSAGE_BYTES) {
    throw sourceFailure(`it is larger than ${MAX_MESSAGE_BYTES / MiB} MiB`);
  }
  const message: unknown = parseJson(frame.toString());
  if (isData(message) && ('type' in message || 'rseq' in message)) return message;
  throw sourceFailure('it is neither an event nor a reply');
}

/** The protocol has no heartbeat, so this requests the version periodically. Any message counts as a reply. */
async function watchForSilence(socket: WebSocket, settings: Settings, signal: AbortSignal): Promise<void> {
  let heard = false;
  socket.on('message', () => {
    heard = true;
  });
  while (!signal.aborted) {
    heard = socket.isPaused;
    if (socket.readyState === socket.OPEN) socket.send(GET_VERSION);
    await pause(settings.timeoutMs, signal);
    if (!heard && !socket.isPaused) throw noAnswerError(settings);
  }
}

async function listen(settings: Settings, session: ConnectorSession): Promise<void> {
  const translator = new Translator(session.saved(), settings.keepRaw, session.attempt);
  const { socket, closed } = await openSocket(settings, session, [SUBSCRIBE, GET_COMBATANTS, GET_VERSION]);
  const store = new EventEmitter();
  const storeFailed = once(store, 'failure').then(([error]) => Promise.reject(error));
  const fail = (error: unknown) => store.emit('failure', error);
  const relay = new Relay(session, socket, fail, () => translator.save());
  const take = (frame: RawData) => {
    session.up();
    relay.add(session.attempt('A message', () => translator.translate(parseMessage(frame))));
  };
  socket.on('message', take);
  try {
    await Promise.race([closed, storeFailed, watchForSilence(socket, settings, session.signal)]);
  } finally {
    socket.off('message', take);
    await relay.drain();
  }
}

async function probe(settings: Settings, context: ConnectorContext): Promise<string> {
  const { socket, closed } = await openSocket(settings, context, [GET_VERSION, GET_COMBATANTS]);
  const answered = new Promise<boolean>((resolve) => socket.once('message', () => resolve(true)));
  const gaveUp = Promise.race([closed, pause(settings.timeoutMs, context.signal)]).then(() => false);
  if (await Promise.race([answered, gaveUp])) return `OverlayPlugin answers at ${settings.url}.`;
  throw noAnswerError(settings);
}

export const overlayPluginConnector = defineConnector({
  type: 'overlayplugin',
  settings: settingsSchema,
  addressKey: 'url',
  continuity: 'live',
  create: (settings) => (session) => listen(settings, session),
  probe,
});
