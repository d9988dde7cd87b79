import { realpathSync, statSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { firstValueFrom, fromEvent, merge, Subject, timer } from 'rxjs';
import { z } from 'zod';
import { AfterlogError } from '../../common/errors.js';
import { type ConnectorSession, defineConnector } from '../connector.js';
import { identity, pollSetting } from '../settings.js';
import { list, mayBeLog } from './listing.js';
import { PathFollower } from './path-follower.js';

const fileSettings = z.strictObject({
  ...identity('file'),
  path: z.string().min(1),
  from: z.enum(['newest', 'all']).default('newest'),
  keepRaw: z.boolean().optional(),
  year: z.int().min(1970).max(9999).optional(),
  timeZone: z.string().optional(),
  includeLobby: z.boolean().optional(),
  watch: z.boolean().default(true),
  pollMs: pollSetting(500),
});

type FileSettings = z.output<typeof fileSettings>;

/** Watching only reduces latency, so its errors are ignored. Polling covers file systems that report no changes. */
function tryWatch(path: string, onChange: () => void, signal: AbortSignal): void {
  try {
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    // On Windows, watching a short name such as C:\Users\ALEXAN~1 can abort the process.
    watch(realpathSync.native(isFolder ? path : dirname(path)), { signal }, onChange).on('error', () => {});
  } catch {
    // The folder is not there yet.
  }
}

async function follow(
  { type, watch: watching, pollMs, ...settings }: FileSettings,
  session: ConnectorSession,
): Promise<void> {
  const follower = new PathFollower(settings, session);
  const done = new AbortController();
  const changes = new Subject<void>();
  let changed = false;
  changes.subscribe(() => {
    changed = true;
  });
  if (watching) tryWatch(settings.path, () => changes.next(), done.signal);
  try {
    while (!session.signal.aborted) {
      changed = false;
      await follower.poll();
      if (changed || session.signal.aborted) continue;
      await firstValueFrom(merge(changes, timer(pollMs), fromEvent(session.signal, 'abort')));
    }
  } finally {
    done.abort();
    await follower.close();
  }
}

function describeLogs(path: string): string {
  const { isFolder, files } = list(path);
  const newest = files.findLast(mayBeLog);
  if (isFolder) return newest ? `The newest log in ${path} is ${newest.name}.` : `${path} holds no log yet.`;
  if (!files[0]) throw new AfterlogError('not_found', `${path} does not exist. Give a log, or the folder of the logs.`);
  if (newest || files[0].size === 0) return `${path} can be followed.`;
  throw new AfterlogError('unknown_format', `${path} is in no format that Afterlog reads. See docs/formats.md.`);
}

export const fileConnector = defineConnector({
  type: 'file',
  settings: fileSettings,
  addressKey: 'path',
  continuity: 'stored',
  create: (settings) => (session) => follow({ ...settings, path: session.resolvePath(settings.path) }, session),
  probe: async ({ path }, { resolvePath }) => describeLogs(resolvePath(path)),
});
