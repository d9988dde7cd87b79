import { EventEmitter, on } from 'node:events';
import { io, type Socket } from 'socket.io-client';
import { z } from 'zod';
import { quote } from '../../common/errors.js';
import { isData } from '../../events/event.js';
import type { ConnectorContext } from '../connector.js';
import { HttpPeer, type Reply } from '../net/http-peer.js';
import { answerWithin, sourceFailure } from '../net/peer.js';
import { textIn, valueAt } from './documents.js';
import { wholeText } from './html.js';
import type { FoundrySettings } from './settings.js';
import { snapshotSchema } from './world.js';

const WHO = 'Foundry';
/** The snapshot gets this multiple of `timeoutMs`, because the server is slow to assemble a large world. */
const SNAPSHOT_TIMEOUT_FACTOR = 6;

const MAX_REFUSAL_LENGTH = 2000;

const joinData = z.object({ users: z.array(z.object({ _id: z.string(), name: z.string() })) });

/** Foundry refuses a login with one of these translation keys as the body. */
const REFUSALS = new Map([
  ['JOIN.ErrorInvalidPassword', 'The password is wrong. Check "password".'],
  ['JOIN.ErrorBanned', 'The user is banned. Give it a role other than None in User Management.'],
  ['JOIN.ErrorUserDoesNotExist', 'It does not know the user that it listed. Check "user", and the version of Foundry.'],
  ['JOIN.WorldPendingSetup', 'The world is not ready until a GM has logged in and finished setting it up.'],
]);

/** A name, then its arguments. */
export type Broadcast = unknown[];

/** One Socket.IO connection. It never reconnects by itself: the supervisor restarts the connector. */
class FoundrySocket {
  readonly socket: Socket;
  readonly #timeoutMs: number;
  readonly #session: Promise<unknown>;

  constructor({ base, cookie = '' }: HttpPeer, timeoutMs: number, signal: AbortSignal) {
    signal.throwIfAborted();
    this.#timeoutMs = timeoutMs;
    const socket = io(base.origin, {
      path: `${base.pathname}socket.io`,
      transports: ['websocket'],
      // Some builds read only the query, and some only the cookie.
      query: { session: cookie },
      extraHeaders: { cookie: `session=${cookie}`, origin: base.origin },
      reconnection: false,
      forceNew: true,
    });
    this.socket = socket;
    signal.addEventListener('abort', () => socket.disconnect());
    this.#session = new Promise((resolve, reject) => {
      const fail = (why: unknown) =>
        reject(sourceFailure(`Foundry's socket failed: ${why}. A proxy must pass WebSockets.`));
      socket.once('session', resolve).once('connect_error', fail).once('disconnect', fail);
    });
  }

  /** The id of the user that this socket is logged in as, if any. */
  async userId(): Promise<string | undefined> {
    return textIn(valueAt(await answerWithin(this.#timeoutMs, WHO, this.#session), 'userId'));
  }

  /** `onAnswer` runs before any later broadcast is delivered. */
  ask(request: 'getJoinData' | 'world', timeoutFactor = 1, onAnswer = () => {}): Promise<unknown> {
    const answer = new Promise((resolve, reject) => {
      this.socket.once('disconnect', (why) => reject(sourceFailure(`Foundry closed the connection: ${why}.`)));
      this.socket.emit(request, (reply: unknown) => {
        onAnswer();
        resolve(reply);
      });
    });
    return answerWithin(timeoutFactor * this.#timeoutMs, WHO, answer);
  }
}

async function findUser(client: FoundrySocket, name: string): Promise<string> {
  await client.userId();
  const users = joinData.safeParse(await client.ask('getJoinData')).data?.users;
  client.socket.disconnect();
  if (!users) throw sourceFailure('Foundry listed no users. Launch a world.');
  const user =
    users.find((one) => one.name === name || one._id === name) ??
    users.find((one) => one.name.toLowerCase() === name.toLowerCase());
  if (user) return user._id;
  const names = users.map((one) => quote(one.name)).join(', ');
  throw sourceFailure(`This world has no user ${quote(name)}. Create it, or set "user" to one of ${names}.`);
}

function whyRefused({ status, text, json }: Reply): string | undefined {
  if (status < 400 && valueAt(json, 'status') !== 'failed') return undefined;
  const known = [...REFUSALS].find(([key]) => text.includes(key));
  if (known) return known[1];
  const said =
    textIn(valueAt(json, 'error') ?? valueAt(json, 'message')) ?? wholeText(text.slice(0, MAX_REFUSAL_LENGTH));
  return `${said ? `It said ${quote(said)}. ` : ''}See its log, and check that "url" is the address that players use.`;
}

async function logIn(
  { url, user, password, timeoutMs }: FoundrySettings,
  { signal, reveal }: ConnectorContext,
): Promise<HttpPeer> {
  const remedy = 'Start it, or correct "url".';
  // People copy the address from their browser.
  const root = url.replace(/\/(game|join)\/?$/, '');
  const http = new HttpPeer({ url: root, cookieName: 'session', who: WHO, remedy, timeoutMs, signal });
  const { json: status } = await http.request('api/status');
  if (isData(status) && status.active === false) throw sourceFailure('Foundry has no world running. Launch one.');
  await http.request('join');
  if (!http.cookie)
    throw sourceFailure(
      `${url} gave no session cookie. Check that it is Foundry's address, with https and any route prefix.`,
    );

  const userId = await findUser(new FoundrySocket(http, timeoutMs, signal), user);
  // Foundry builds differ in how they spell the user id key.
  const reply = await http.request('join', { action: 'join', userid: userId, userId, password: reveal(password) });
  const refusal = whyRefused(reply);
  if (!refusal) return http;
  throw sourceFailure(`Foundry refused to log in ${quote(user)} (HTTP ${reply.status}). ${refusal}`);
}

/** Logs in and fetches the world's snapshot, without writing anything. The connection closes when the signal aborts. */
export async function openConnection(settings: FoundrySettings, context: ConnectorContext) {
  const { signal } = context;
  const client = new FoundrySocket(await logIn(settings, context), settings.timeoutMs, signal);
  /** Broadcasts that arrive before the snapshot, which may or may not include their changes. */
  const early: Broadcast[] = [];
  const later = new EventEmitter();
  /** Broadcasts that arrive after the snapshot, including `ping` and `disconnect`. */
  const broadcasts: AsyncIterable<Broadcast> = on(later, 'broadcast', { signal });
  let hasSnapshot = false;
  const receive = (...broadcast: Broadcast) =>
    hasSnapshot ? later.emit('broadcast', ...broadcast) : early.push(broadcast);
  client.socket.onAny(receive).on('disconnect', (why) => receive('disconnect', why));
  client.socket.io.on('ping', () => receive('ping'));

  const userId = await client.userId();
  if (!userId) {
    const remedy = 'Check that the world is running, and that any proxy passes cookies to WebSockets.';
    throw sourceFailure(`Foundry did not refuse ${quote(settings.user)}, but its socket is not logged in. ${remedy}`);
  }
  const world = await client.ask('world', SNAPSHOT_TIMEOUT_FACTOR, () => {
    hasSnapshot = true;
  });
  const snapshot = snapshotSchema.safeParse(world).data;
  if (!snapshot)
    throw sourceFailure("Foundry's snapshot of the world cannot be read. Versions 12 to 14 are supported.");
  return { snapshot: { ...snapshot, userId }, early, broadcasts };
}
