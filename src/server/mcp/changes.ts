import { auditTime, map, merge, mergeMap, type Observable, tap } from 'rxjs';
import type { Commit } from '../../events/commit/commit.js';
import { hidesArchives, type PrivacyRule } from '../../events/privacy.js';
import type { Recorder } from '../../recorder/recorder.js';
import type { Toolbox } from '../../tools/toolbox.js';
import { findResource, uriOf } from './resources.js';

/** What has changed: either the lists of tools, resources and prompts, or the resource at `uri`. */
export type Change = { of: 'lists' } | { of: 'resource'; uri: string };

const THROTTLE_MS = 1000;

function* archivesChanged({ archives }: Commit, rule: PrivacyRule): Iterable<string> {
  for (const [id, { header, pinned }] of archives) {
    if (!header && pinned === undefined) continue;
    for (const category of header ? [header.category] : (['encounters', 'captures'] as const)) {
      if (hidesArchives(rule, category)) continue;
      yield uriOf(category);
      yield uriOf(category, id);
    }
  }
}

/**
 * Emits the URIs of resources that may have changed. Subscription filters are deliberately ignored: a notification that
 * depended on an event's type or content would reveal hidden events.
 */
function staleResources({ commits, forAgents: { log, status } }: Recorder, toolbox: Toolbox): Observable<string> {
  const archives = new Set<string>();
  return commits.pipe(
    tap((commit) => {
      for (const uri of archivesChanged(commit, log.hidden)) archives.add(uri);
    }),
    // Notifying immediately would delay the waits that the same commit wakes.
    auditTime(THROTTLE_MS),
    mergeMap(() => {
      const subscriptions = status.subscriptions().map(({ name }) => uriOf('subscriptions', name));
      const uris = [uriOf('status'), uriOf('subscriptions'), ...subscriptions, ...archives];
      archives.clear();
      const tools = new Set<string | undefined>(toolbox.list('agent').map(({ name }) => name));
      return uris.filter((uri) => tools.has(findResource(uri)?.resource.tool));
    }),
  );
}

export function changesOf(recorder: Recorder, toolbox: Toolbox): Observable<Change> {
  return merge(
    toolbox.listChanges.pipe(map((): Change => ({ of: 'lists' }))),
    staleResources(recorder, toolbox).pipe(map((uri): Change => ({ of: 'resource', uri }))),
  );
}
