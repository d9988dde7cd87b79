import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { z } from 'zod';
import type { EventInput } from '../../events/event.js';
import { CHANNELS } from '../../events/packet.js';
import { type ConnectorContext, type ConnectorSession, defineConnector } from '../connector.js';
import { answerWithin, causeOf, sourceFailure } from '../net/peer.js';
import { identity, timeoutSetting } from '../settings.js';
import { decodeMessage, filterMessage, MessageSplitter } from './messages.js';

const settingsSchema = z.strictObject({
  ...identity('deucalion'),
  path: z.string().min(1).default('\\\\.\\pipe\\deucalion-*'),
  // The lobby carries the login token, and the chat channel carries tells.
  channels: z.array(z.enum(CHANNELS)).min(1).default(['zone']),
  timeoutMs: timeoutSetting,
});
type Settings = z.output<typeof settingsSchema>;

/** The pipe's name includes the game's process id, so a trailing `*` in the path matches any suffix. */
async function findPipe(path: string): Promise<string> {
  const [, folder, prefix = ''] = /^(.*[\\/])(.*)\*$/.exec(path) ?? [];
  if (!folder) return path;
  const name = (await readdir(folder)).sort().find((entry) => entry.startsWith(prefix));
  if (name) return folder + name;
  throw sourceFailure('there is no such pipe');
}

/** Resolves once Deucalion's greeting has arrived, and leaves the greeting unread. */
async function openPipe({ path, timeoutMs }: Settings, { signal, resolvePath }: ConnectorContext): Promise<Socket> {
  try {
    const pipe = connect({ path: await findPipe(path.startsWith('\\\\') ? path : resolvePath(path)), signal });
    pipe.on('error', () => {});
    await answerWithin(timeoutMs, 'it', once(pipe, 'readable'));
    if (pipe.readableLength > 0) return pipe;
    throw sourceFailure('it closed without a greeting');
  } catch (error) {
    const remedy = 'Start the game and the tool that loads Deucalion; Afterlog does not load it.';
    throw sourceFailure(
      `Deucalion cannot be reached at ${path}: ${causeOf(error).replace(/\.$/, '')}. ${remedy}`,
      error,
    );
  }
}

async function listen(settings: Settings, session: ConnectorSession): Promise<void> {
  const pipe = await openPipe(settings, session);
  const splitter = new MessageSplitter();
  pipe.write(filterMessage(settings.channels));
  for await (const piece of pipe) {
    const events: EventInput[] = [];
    try {
      for (const message of splitter.push(piece)) {
        session.up();
        events.push(...session.attempt('A message', () => decodeMessage(message, settings.channels)));
      }
    } catch (error) {
      session.skip(causeOf(error));
      throw error;
    } finally {
      await session.record(events);
    }
  }
}

export const deucalionConnector = defineConnector({
  type: 'deucalion',
  settings: settingsSchema,
  addressKey: 'path',
  continuity: 'live',
  create: (settings) => (session) => listen(settings, session),
  async probe(settings, context) {
    const pipe = await openPipe(settings, context);
    // Throws if the first bytes cannot begin a message.
    new MessageSplitter().push(pipe.read()).next();
    return `Deucalion answers at ${settings.path}.`;
  },
});
