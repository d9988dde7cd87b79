import { statSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { firstValueFrom, fromEvent, merge, Subject, timer } from 'rxjs';
import { z } from 'zod';
import { LIMITS } from '../../events/limits.js';
import type { Connector, Session } from '../connector.js';
import { Follower } from './follower.js';

export const fileSettings = z.strictObject({
  type: z.literal('file'),
  name: z.string().min(1).max(LIMITS.nameLength).default('file'),
  path: z.string().min(1),
  from: z.enum(['newest', 'all']).default('newest'),
  keepRaw: z.boolean().optional(),
  year: z.int().min(1970).max(9999).optional(),
  timeZone: z.string().optional(),
  includeLobby: z.boolean().optional(),
  watch: z.boolean().default(true),
  pollMs: z.int().min(10).max(60_000).default(500),
});

type FileSettings = z.output<typeof fileSettings>;

/** Watching only makes reading prompt. Some file systems report nothing, so polling is what guarantees it. */
function watchQuietly(path: string, onChange: () => void, signal: AbortSignal): void {
  try {
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    watch(isFolder ? path : dirname(path), { signal }, onChange).on('error', () => {});
  } catch {
    // The folder is not there yet.
  }
}

async function follow({ type, watch: watching, pollMs, ...settings }: FileSettings, session: Session): Promise<void> {
  const follower = new Follower(settings, session);
  const done = new AbortController();
  const changes = new Subject<void>();
  let changed = false;
  changes.subscribe(() => {
    changed = true;
  });
  if (watching) watchQuietly(settings.path, () => changes.next(), done.signal);
  try {
    while (!session.signal.aborted) {
      changed = false;
      await follower.look();
      if (changed || session.signal.aborted) continue;
      await firstValueFrom(merge(changes, timer(pollMs), fromEvent(session.signal, 'abort')));
    }
  } finally {
    done.abort();
    await follower.close();
  }
}

export function fileConnector(settings: FileSettings): Connector {
  return { name: settings.name, type: settings.type, run: (session) => follow(settings, session) };
}
