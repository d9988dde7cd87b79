import { realpathSync, statSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { firstValueFrom, fromEvent, merge, Subject, timer } from 'rxjs';
import { z } from 'zod';
import { AfterlogError } from '../../../common/errors.js';
import { type ConnectorSession, defineConnector } from '../../connector.js';
import { identity, pollSetting } from '../../settings.js';
import { list } from './listing.js';
import { LogDetector, type Selection } from './log-detector.js';
import { PathFollower } from './path-follower.js';

const fileSettings = z.strictObject({
  ...identity('file'),
  path: z.string().min(1),
  match: z
    .string()
    .min(1)
    .refine((glob) => !/^([\\/]|[a-z]:)|(^|[\\/])\.\.([\\/]|$)/i.test(glob), 'must name files within the folder')
    .optional(),
  format: z.string().min(1).optional(),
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
      const waitMs = Math.max(1, Math.min(pollMs, follower.dueAt - Date.now()));
      await firstValueFrom(merge(changes, timer(waitMs), fromEvent(session.signal, 'abort')));
    }
  } finally {
    done.abort();
    await follower.close();
  }
}

function describeLogs(selection: Selection, dataDirectory: string): string {
  const { path, match } = selection;
  const listing = list(path, match);
  const detector = new LogDetector(selection, dataDirectory);
  if (!listing.isFolder && !listing.files[0])
    throw new AfterlogError('not_found', `${path} does not exist. Give a log, or the folder of the logs.`);
  if (!listing.isFolder && match !== undefined)
    throw new AfterlogError('invalid_argument', `${path} is a file, and "match" chooses among the files of a folder.`);
  const problem = detector.whyNothingIsRead(listing);
  if (listing.isFolder) {
    const newest = listing.files.findLast((file) => detector.isLog(file, listing));
    return newest ? `The newest log in ${path} is ${newest.name}.` : (problem ?? `${path} holds no log yet.`);
  }
  if (problem) throw new AfterlogError('unknown_format', problem);
  return `${path} can be followed.`;
}

export const fileConnector = defineConnector({
  type: 'file',
  settings: fileSettings,
  addressKey: 'path',
  continuity: 'stored',
  create: (settings) => (session) => follow({ ...settings, path: session.resolvePath(settings.path) }, session),
  probe: async (settings, { resolvePath, dataDirectory }) =>
    describeLogs({ ...settings, path: resolvePath(settings.path) }, dataDirectory),
});
