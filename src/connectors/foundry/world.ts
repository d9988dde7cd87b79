import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { type Data, isData } from '../../events/event.js';
import { asReplacement, documentsIn, merge, textIn, valueAt } from './documents.js';

const data = z.custom<Data>(isData, 'expected an object');
const documents = z.unknown().optional().transform(documentsIn);

export const snapshotSchema = z.object({
  userId: z.string().optional(),
  world: z.object({ id: z.string().default(''), title: z.string().optional() }).prefault({}),
  release: z.object({ generation: z.number() }).optional().catch(undefined),
  system: z.object({ id: z.string() }).optional().catch(undefined),
  paused: z.boolean().catch(false),
  activeUsers: z.array(z.string()).catch([]),
  users: z.array(data),
  actors: documents,
  scenes: documents,
  combats: documents,
  messages: documents,
});
export type Snapshot = z.output<typeof snapshotSchema>;

export const envelopeSchema = z.object({
  type: z.string(),
  action: z.enum(['create', 'update', 'delete']),
  /** Whole documents, changes or ids, by `action`. */
  result: z.array(z.union([z.string(), data])),
  operation: data.default({}),
});
export type Envelope = z.output<typeof envelopeSchema>;

/** Where a document of one type is kept: in a list of the snapshot, or in a list of its parent. */
const LOCATIONS = new Map<string, { list: string; parent?: string }>([
  ['User', { list: 'users' }],
  ['Actor', { list: 'actors' }],
  ['Scene', { list: 'scenes' }],
  ['Combat', { list: 'combats' }],
  ['ChatMessage', { list: 'messages' }],
  ['Token', { list: 'tokens', parent: 'Scene' }],
  ['Combatant', { list: 'combatants', parent: 'Combat' }],
]);

/** Fields that make up most of a world's size and are never read. */
const UNUSED_FIELDS = ['items', 'effects', 'walls', 'lights', 'tiles', 'drawings'];

export const isFollowed = ({ type, operation }: Envelope) => LOCATIONS.has(type) && !operation.pack;

/** The navigation name, which players see, or else the scene's real name. */
export const sceneName = (scene: Data | undefined) => textIn(scene?.navName) ?? textIn(scene?.name);

export const parentIdOf = ({ operation }: Envelope) => textIn(operation.parentUuid)?.split('.')[1];

/** Rewrites a change to an unlinked token's actor (an `ActorDelta`) as a change to that token's `delta`. */
function asTokenChange({ action, result, operation }: Envelope): Envelope {
  const tokenId = textIn(operation.parentUuid)?.split('.')[3];
  const key = action === 'create' ? '==delta' : 'delta';
  const changes =
    action === 'delete' ? [{ '-=delta': null }] : documentsIn(result).map(({ _id, ...delta }) => ({ [key]: delta }));
  return { type: 'Token', action: 'update', result: changes.map((change) => ({ _id: tokenId, ...change })), operation };
}

/** Rewrites an envelope so that `merge` alone can apply it, to a type of document that `World` keeps. */
export function normalised(envelope: Envelope): Envelope {
  const rewrite = ({ _id, ...fields }: Data): Data => {
    if (envelope.action === 'create') return merge({ _id }, fields);
    return { _id, ...(envelope.operation.recursive === false ? asReplacement(fields) : fields) };
  };
  const rewritten = { ...envelope, result: envelope.result.map((item) => (isData(item) ? rewrite(item) : item)) };
  return envelope.type === 'ActorDelta' ? asTokenChange(rewritten) : rewritten;
}

/** A local copy of the world's documents, which supplies the names and previous values that broadcasts omit. */
export class World {
  /** The user that the recorder is logged in as. */
  readonly ownUserId: string | undefined;
  readonly #lists: Data;

  constructor({ userId, users, actors, scenes, combats, messages }: Snapshot) {
    for (const document of [...actors, ...scenes]) for (const key of UNUSED_FIELDS) delete document[key];
    this.ownUserId = userId;
    this.#lists = { users, actors, scenes, combats, messages };
  }

  all(type: string, parentId?: unknown): Data[] {
    const location = LOCATIONS.get(type);
    return location ? documentsIn(this.#holder(location.parent, parentId)?.[location.list]) : [];
  }

  find(type: string, id: unknown, parentId?: unknown): Data | undefined {
    return id ? this.all(type, parentId).find(({ _id }) => _id === id) : undefined;
  }

  nameOf(type: string, id: unknown): string | undefined {
    return textIn(this.find(type, id)?.name);
  }

  /** Whether an update would change nothing. */
  reflects(envelope: Envelope): boolean {
    return documentsIn(envelope.result).every((change) => {
      const document = this.find(envelope.type, change._id, parentIdOf(envelope));
      return isDeepStrictEqual(document, merge(document, change));
    });
  }

  apply(envelope: Envelope): void {
    const location = LOCATIONS.get(envelope.type);
    const holder = location && this.#holder(location.parent, parentIdOf(envelope));
    if (!location || !holder) return;
    holder[location.list] = changed(documentsIn(holder[location.list]), envelope);
    const turn = valueAt(envelope, 'operation.combatTurn');
    // A new initiative reorders the tracker. `combatTurn` is the acting combatant's new index.
    if (envelope.type === 'Combatant' && typeof turn === 'number') holder.turn = turn;
  }

  #holder(parent: string | undefined, parentId: unknown): Data | undefined {
    return parent ? this.find(parent, parentId) : this.#lists;
  }
}

function changed(list: Data[], { action, result, operation }: Envelope): Data[] {
  if (action === 'delete') {
    const ids = new Set<unknown>(result);
    return operation.deleteAll === true ? [] : list.filter(({ _id }) => !ids.has(_id));
  }
  const given = new Map(documentsIn(result).map((document) => [document._id, document]));
  if (action === 'create') {
    for (const { _id } of list) given.delete(_id);
    return [...list, ...given.values()];
  }
  return list.map((document) => {
    const change = given.get(document._id);
    return change ? merge(document, change) : document;
  });
}
