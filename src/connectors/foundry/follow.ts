import { z } from 'zod';
import { quote } from '../../common/errors.js';
import { type EventInput, isData } from '../../events/event.js';
import type { ConnectorContext, ConnectorSession } from '../connector.js';
import { sourceFailure } from '../net/peer.js';
import { type Broadcast, openConnection } from './connection.js';
import { problemIn } from './documents.js';
import type { FoundrySettings } from './settings.js';
import { WorldTranslator } from './translator.js';
import { type Envelope, envelopeSchema, isFollowed, normalised, type World } from './world.js';

const CLOSE_REASONS = new Map<unknown, string>([
  ['shutdown', 'The world was shut down.'],
  ['reload', 'Foundry asked its clients to reload.'],
]);

const batchSchema = z.object({ results: z.array(z.unknown()) });
const activitySchema = z.tuple([z.string(), z.object({ active: z.boolean().default(true) }).prefault({})], z.unknown());

/** Version 14 sends a batch when a write has side effects. */
function envelopesOf([name, payload]: Broadcast, { attempt, skip }: ConnectorSession): Envelope[] {
  let given: unknown[] = name === 'modifyDocument' ? [payload] : [];
  if (name === 'modifyDocumentBatch') given = attempt('A batch', () => batchSchema.parse(payload).results);
  return given.flatMap((one) =>
    attempt('A broadcast', () => {
      if (isData(one) && one.error) return [];
      const problem = problemIn(one);
      if (problem) skip(problem);
      return [normalised(envelopeSchema.parse(one))].filter(isFollowed);
    }),
  );
}

/**
 * Drops the early broadcasts that the snapshot already includes. If the snapshot reflects an update, it also supersedes
 * every earlier update to the same fields.
 */
function notInSnapshot(world: World, early: Envelope[]): Envelope[] {
  const fieldsOf = ({ type, result }: Envelope) =>
    JSON.stringify([type, result], (key, value) => (key === '_id' || typeof value === 'object' ? value : 0));
  const shown = early.map((envelope) =>
    envelope.action === 'update' && world.reflects(envelope) ? fieldsOf(envelope) : undefined,
  );
  return early.filter((envelope, index) => !shown.includes(fieldsOf(envelope), index));
}

function activityOf([name, ...args]: Broadcast, translator: WorldTranslator): EventInput[] {
  if (name === 'pause') return translator.pause(z.boolean().parse(args[0]), args[1]);
  if (name !== 'userActivity') return [];
  const [userId, { active }] = activitySchema.parse(args);
  return translator.presence(userId, active);
}

function throwIfClosed([name, why]: Broadcast, session: ConnectorSession): void {
  if (name === 'disconnect' && why === 'parse error') session.skip('A frame that is not Socket.IO was skipped.');
  const reason = name === 'disconnect' ? `The connection to Foundry ended: ${why}.` : CLOSE_REASONS.get(name);
  if (reason) throw sourceFailure(reason);
}

export async function follow(settings: FoundrySettings, session: ConnectorSession): Promise<void> {
  const { snapshot, early, broadcasts } = await openConnection(settings, session);
  const { attempt } = session;
  const { name, hpPath, includePrivate } = settings;
  const translator = new WorldTranslator(snapshot, session.saved(), { name, hpPath, includePrivate, attempt });
  const take = async (envelopes: Envelope[], others: Broadcast[]) => {
    const events = [
      ...envelopes.flatMap((envelope) => attempt('A change', () => translator.modify(envelope))),
      ...others.flatMap((broadcast) => attempt('A broadcast', () => activityOf(broadcast, translator))),
    ];
    if (events.length > 0) await session.record(events, { position: translator.position });
    for (const broadcast of others) throwIfClosed(broadcast, session);
  };

  session.up();
  for (const [events, options] of translator.catchUp())
    await session.record(events, { ...options, position: translator.position });
  const earlyEnvelopes = early.flatMap((broadcast) => envelopesOf(broadcast, session));
  await take(notInSnapshot(translator.world, earlyEnvelopes), early);
  for await (const broadcast of broadcasts) {
    if (broadcast[0] !== 'disconnect') session.up();
    await take(envelopesOf(broadcast, session), [broadcast]);
  }
}

export async function probe(settings: FoundrySettings, context: ConnectorContext): Promise<string> {
  const { world, release, system, messages } = (await openConnection(settings, context)).snapshot;
  const edition = [release && `version ${release.generation}`, system?.id].filter(Boolean).join(', ');
  return `Logged in to ${quote(world.title ?? world.id)} (${edition}) as ${quote(settings.user)}; its chat has ${messages.length} messages.`;
}
