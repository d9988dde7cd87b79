import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { z } from 'zod';
import type { EventInput } from '../../events/event.js';
import { CHANNELS } from '../../events/packet.js';
import { type ConnectorContext, type ConnectorSession, defineConnector } from '../connector.js';
import { answerWithin, causeOf, sourceFailure } from '../net/peer.js';
import { identity, timeoutSetting } from '../settings.js';
import { type Greeting, readGreeting } from './greeting.js';
import { decodeMessage, filterMessage, greetingIn, MessageSplitter } from './messages.js';

const settingsSchema = z.strictObject({
  ...identity('deucalion'),
  path: z.string().min(1).default('\\\\.\\pipe\\deucalion-*'),
  // The lobby carries the login token, and the chat channel carries tells.
  channels: z.array(z.enum(CHANNELS)).min(1).default(['zone']),
  timeoutMs: timeoutSetting,
});
type Settings = z.output<typeof settingsSchema>;

const resolvePipe = (path: string, { resolvePath }: ConnectorContext) =>
  path.startsWith('\\\\') ? path : resolvePath(path);

/**
 * Looks in the pipe's folder, since on Windows even `stat` connects to a pipe. The name includes the game's process id,
 * so a trailing `*` in the path matches any suffix.
 */
async function findPipe(path: string): Promise<string> {
  const [, folder = '', name = '', wildcard] = /^(.*[\\/])(.*?)(\*)?$/.exec(path) ?? [];
  const found = (await readdir(folder)).sort().find((entry) => (wildcard ? entry.startsWith(name) : entry === name));
  if (found) return folder + found;
  throw sourceFailure('there is no such pipe');
}

function unreachable(path: string, error: unknown): never {
  const remedy = 'Start the game and the tool that loads Deucalion; Afterlog does not load it.';
  throw sourceFailure(`Deucalion cannot be reached at ${path}: ${causeOf(error).replace(/\.$/, '')}. ${remedy}`, error);
}

/** Resolves once Deucalion's greeting has arrived, and leaves the greeting unread. */
async function openPipe({ path, timeoutMs }: Settings, context: ConnectorContext): Promise<Socket> {
  const resolved = resolvePipe(path, context);
  const pipe = connect({ path: resolved.endsWith('*') ? await findPipe(resolved) : resolved, signal: context.signal });
  pipe.on('error', () => {});
  await answerWithin(timeoutMs, 'it', once(pipe, 'readable'));
  if (pipe.readableLength > 0) return pipe;
  throw sourceFailure('it closed without a greeting');
}

/**
 * Stays connected even if the hooks are off: another subscriber can still set them up, and Deucalion unloads when its
 * last subscriber leaves.
 */
function reportHooks({ isDeaf, problem }: Greeting, session: ConnectorSession): void {
  if (!isDeaf) session.up();
  if (problem) session[isDeaf ? 'down' : 'warn'](problem);
}

async function listen(settings: Settings, session: ConnectorSession): Promise<void> {
  const { path, channels } = settings;
  const pipe = await openPipe(settings, session).catch((error) => unreachable(path, error));
  const splitter = new MessageSplitter();
  let greeting: Greeting | undefined;
  pipe.write(filterMessage(channels));
  for await (const piece of pipe) {
    const events: EventInput[] = [];
    try {
      for (const message of splitter.push(piece)) {
        if (!greeting) {
          greeting = readGreeting(greetingIn(message) ?? '', channels);
          reportHooks(greeting, session);
        }
        const unscrambled = greeting.unscrambles || undefined;
        events.push(...session.attempt('A message', () => decodeMessage(message, channels, unscrambled)));
        if (!greeting.isDeaf || events.length > 0) session.up();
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
  async probe({ path }, context) {
    const found = await findPipe(resolvePipe(path, context)).catch((error) => unreachable(path, error));
    const why = 'It was not opened, since Deucalion unloads when its last reader leaves';
    return `Deucalion has a pipe at ${found}. ${why}; "afterlog status" will show whether its hooks work.`;
  },
});
