import { z } from 'zod';
import { quote } from '../../common/errors.js';
import { type EventInput, isData } from '../../events/event.js';
import type { ConnectorContext, ConnectorSession } from '../connector.js';
import { sourceFailure } from '../net/peer.js';
import { type Attempt, createAttempt } from '../runtime/attempt.js';
import { holdsUnsafeKey } from './changes.js';
import { type Broadcast, openLink } from './link.js';
import type { FoundrySettings } from './settings.js';
import { Table } from './table.js';
import { asTokenChange, type Envelope, envelopeSchema, isFollowed, type World } from './world.js';

const ENDINGS = new Map<unknown, string>([
  ['shutdown', 'The world was shut down.'],
  ['reload', 'Foundry asked its clients to reload.'],
]);

const batchSchema = z.object({ results: z.array(z.unknown()) });
const activitySchema = z.tuple([z.string(), z.object({ active: z.boolean().default(true) }).prefault({})], z.unknown());

/** Version 14 sends a batch when a write has side effects. */
function envelopesOf([name, payload]: Broadcast, session: ConnectorSession, attempt: Attempt): Envelope[] {
  let given: unknown[] = name === 'modifyDocument' ? [payload] : [];
  if (name === 'modifyDocumentBatch') given = attempt('A batch', () => batchSchema.parse(payload).results);
  return given.flatMap((one) =>
    attempt('A broadcast', () => {
      if (isData(one) && one.error) return [];
      if (holdsUnsafeKey(one)) session.skip('A key such as __proto__ was dropped from a document.');
      return [asTokenChange(envelopeSchema.parse(one))].filter(isFollowed);
    }),
  );
}

/** If the snapshot shows an early update, it has also passed the ones before it to the same fields. */
function notYetIn(world: World, early: Envelope[]): Envelope[] {
  const fieldsOf = ({ type, result }: Envelope) =>
    JSON.stringify([type, result], (key, value) => (key === '_id' || typeof value === 'object' ? value : 0));
  const shown = early.map((envelope) =>
    envelope.action === 'update' && world.reflects(envelope) ? fieldsOf(envelope) : undefined,
  );
  return early.filter((envelope, index) => !shown.includes(fieldsOf(envelope), index));
}

function activityOf([name, ...args]: Broadcast, table: Table): EventInput[] {
  if (name === 'pause') return table.pause(z.boolean().parse(args[0]), args[1]);
  if (name !== 'userActivity') return [];
  const [userId, { active }] = activitySchema.parse(args);
  return table.presence(userId, active);
}

function throwIfEnding([name, why]: Broadcast, session: ConnectorSession): void {
  if (name === 'disconnect' && why === 'parse error') session.skip('A frame that is not Socket.IO was skipped.');
  const ending = name === 'disconnect' ? `The connection to Foundry ended: ${why}.` : ENDINGS.get(name);
  if (ending) throw sourceFailure(ending);
}

export async function follow(settings: FoundrySettings, session: ConnectorSession): Promise<void> {
  const { snapshot, early, broadcasts } = await openLink(settings, session);
  const attempt = createAttempt(session);
  const { name, hpPath, includePrivate } = settings;
  const table = new Table(snapshot, session.saved(), { name, hpPath, includePrivate, attempt });
  const take = async (envelopes: Envelope[], others: Broadcast[]) => {
    const events = [
      ...envelopes.flatMap((envelope) => attempt('A change', () => table.modify(envelope))),
      ...others.flatMap((broadcast) => attempt('A broadcast', () => activityOf(broadcast, table))),
    ];
    if (events.length > 0) await session.record(events, { position: table.position });
    for (const broadcast of others) throwIfEnding(broadcast, session);
  };

  session.up();
  for (const [events, options] of table.catchUp())
    await session.record(events, { ...options, position: table.position });
  const earlyEnvelopes = early.flatMap((broadcast) => envelopesOf(broadcast, session, attempt));
  await take(notYetIn(table.world, earlyEnvelopes), early);
  for await (const broadcast of broadcasts) {
    if (broadcast[0] !== 'disconnect') session.up();
    await take(envelopesOf(broadcast, session, attempt), [broadcast]);
  }
}

export async function describe(settings: FoundrySettings, context: ConnectorContext): Promise<string> {
  const { world, release, system, messages } = (await openLink(settings, context)).snapshot;
  const edition = [release && `version ${release.generation}`, system?.id].filter(Boolean).join(', ');
  return `Logged in to ${quote(world.title ?? world.id)} (${edition}) as ${quote(settings.user)}; its chat has ${messages.length} messages.`;
}
