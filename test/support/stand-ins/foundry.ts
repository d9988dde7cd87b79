import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { type Namespace, Server } from 'socket.io';
import { restartableServer } from './restartable.js';

export const PASSWORD = 'open-sesame';
/** Version 14's operators, as they are sent. */
export const DELETED = { __$OPERATOR$__: 'ForcedDeletion' };
export const replaced = (value) => ({ __$OPERATOR$__: 'ForcedReplacement', value });

const hp = (value, max, temp = 0) => ({ attributes: { hp: { value, max, temp } } });
const rat = (_id, name) => ({ _id, name, actorId: 'rat', actorLink: false, delta: { name: null, system: {} } });

const newWorld = () => ({
  world: { id: 'mill', title: 'The Old Mill' },
  system: { id: 'dnd5e' },
  paused: false,
  activeUsers: ['recorder'],
  users: [
    { _id: 'keeper', name: 'Keeper', role: 4 },
    { _id: 'jo', name: 'Jo', role: 1 },
    { _id: 'recorder', name: 'Afterlog', role: 1 },
  ],
  actors: [
    { _id: 'isolde', name: 'Isolde', type: 'character', ownership: { default: 0, jo: 3 }, system: hp(20, null, 3) },
    { _id: 'rat', name: 'Giant Rat', type: 'npc', ownership: { default: 0 }, system: hp(12, 12) },
  ],
  scenes: [
    {
      _id: 'cellar',
      name: 'Cellar',
      active: true,
      tokens: [
        { _id: 'isoldeToken', name: 'Isolde', actorId: 'isolde', actorLink: true },
        rat('rat1', 'Grey Rat'),
        rat('rat2', 'Brown Rat'),
        { ...rat('lurker', 'Rat King'), hidden: true },
      ],
    },
  ],
  combats: [],
  messages: [],
});

/**
 * A Foundry server as its clients describe it. Version 14 reads only the cookie and `userId`, and wants an `Origin`;
 * earlier ones read the query and `userid`.
 */
export async function foundryStandIn({ generation = 13, prefix = '', pingMs = 25_000 } = {}) {
  const sessions = new Map();
  const cookieOf = (headers) => /session=(\w+)/.exec(headers.cookie ?? '')?.[1];
  let io: Namespace;
  let serial = 0;

  async function respond(request, response) {
    const route = `${request.method} ${request.url}`;
    if (route === `GET ${prefix}/api/status`) return response.end(JSON.stringify({ active: standIn.active }));
    if (route === `GET ${prefix}/join`) {
      const session = randomBytes(12).toString('hex');
      sessions.set(session, null);
      return response.writeHead(302, { 'set-cookie': `session=${session}; Path=/; HttpOnly`, location: '/join' }).end();
    }
    if (route !== `POST ${prefix}/join`) return response.writeHead(404).end();
    const body = JSON.parse(await text(request));
    if (generation >= 14 && request.headers.origin !== server.url)
      return response.writeHead(400).end('{"error":"The request could not be processed."}');
    if (standIn.refusal) return response.writeHead(standIn.refusal.status).end(standIn.refusal.body);
    if (body.password !== PASSWORD) return response.writeHead(401).end('JOIN.ErrorInvalidPassword');
    sessions.set(cookieOf(request.headers), generation >= 14 ? body.userId : body.userid);
    response.end(JSON.stringify({ status: 'success', redirect: '/game' }));
  }

  function welcome(socket) {
    const { headers, query } = socket.handshake;
    const sessionId = generation >= 14 ? cookieOf(headers) : query.session;
    const userId = sessions.get(sessionId) ?? null;
    socket.onAny((name) => standIn.asked.add(name));
    socket.on('getJoinData', (answer) => answer({ users: standIn.world.users }));
    socket.on('world', (answer) => {
      const snapshot = () => structuredClone({ ...standIn.world, userId, release: { generation } });
      answer(standIn.aroundSnapshot(snapshot));
    });
    if (userId) socket.join('game');
    socket.emit('session', sessions.has(sessionId) ? { sessionId, userId } : null);
  }

  const server = await restartableServer(respond, (http) => {
    sessions.clear();
    io = new Server(http, {
      path: `${prefix}/socket.io`,
      transports: ['websocket'],
      pingInterval: pingMs,
      pingTimeout: pingMs,
    }).on('connection', welcome);
  });

  const emit = (...broadcast) => io?.to('game').emit(...broadcast);
  function modify(type, action, result, operation = {}) {
    const envelope = { type, action, result, operation, userId: 'keeper', broadcast: true };
    if (generation >= 14) emit('modifyDocumentBatch', { results: [envelope] });
    else emit('modifyDocument', envelope);
  }
  const find = (list, id) => list.find(({ _id }) => _id === id);

  const standIn = {
    ...server,
    url: server.url + prefix,
    world: newWorld(),
    active: true,
    /** The `status` and `body` with which every login is answered. */
    refusal: undefined,
    /** The names of all that clients have sent. */
    asked: new Set(),
    aroundSnapshot: (snapshot) => snapshot(),
    sockets: () => [...io.sockets.values()],
    emit,
    modify,
    say(content, fields = {}) {
      const _stats = { createdTime: Date.now() };
      const message = {
        _id: `m${++serial}`,
        author: 'jo',
        style: 2,
        content,
        whisper: [],
        rolls: [],
        _stats,
        ...fields,
      };
      standIn.world.messages.push(message);
      modify('ChatMessage', 'create', [message]);
      return message._id;
    },
    setHp(id, values, operation = {}) {
      const change = { system: { attributes: { hp: values } } };
      const token = find(standIn.world.scenes[0].tokens, id);
      if (token) {
        token.delta.system = change.system;
        modify('ActorDelta', 'update', [{ _id: 'delta', ...change }], {
          parentUuid: `Scene.cellar.Token.${id}`,
          ...operation,
        });
      } else {
        Object.assign(find(standIn.world.actors, id).system.attributes.hp, values);
        modify('Actor', 'update', [{ _id: id, ...change }], operation);
      }
    },
    /** The tokens act in the order given. */
    makeTracker(_id, tokenIds) {
      standIn.world.combats.push({ _id, scene: 'cellar', round: 0, turn: null, combatants: [] });
      modify('Combat', 'create', [structuredClone(standIn.world.combats.at(-1))]);
      const combatants = tokenIds.map((tokenId, index) => ({
        _id: `c-${tokenId}`,
        tokenId,
        sceneId: 'cellar',
        initiative: 20 - index,
      }));
      standIn.world.combats.at(-1).combatants = combatants;
      modify('Combatant', 'create', combatants.toReversed(), { parentUuid: `Combat.${_id}` });
    },
    advance(_id, change) {
      Object.assign(find(standIn.world.combats, _id), change);
      modify('Combat', 'update', [{ _id, ...change }]);
    },
    deleteTracker(id) {
      standIn.world.combats = standIn.world.combats.filter(({ _id }) => _id !== id);
      modify('Combat', 'delete', [id]);
    },
  };
  return standIn;
}
