import { useEffect, useState } from 'preact/hooks';
import type { ToolName } from '../tools/catalog.js';
import type { ArgumentsOf, OwnerAction } from '../tools/owner-actions.js';
import { type ApiError, asApiError, callOwner, callTool, MAX_RESULT } from './api.js';

const RETRY_MS = 1000;

interface Query<Result> {
  /** The previous result is kept while the next one loads, so that nothing flickers. */
  data?: Result;
  error?: ApiError;
  reload(): void;
}

/** Loads when `key` changes and `everyMs` after each result. Retries while the recorder is unreachable. */
export function useQuery<Result>(
  key: string,
  load: (signal: AbortSignal) => Promise<Result>,
  everyMs?: number,
): Query<Result> {
  const [state, setState] = useState<Omit<Query<Result>, 'reload'>>({});
  const [reloads, setReloads] = useState(0);
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    async function run() {
      const outcome: typeof state = await load(stop.signal).then(
        (data) => ({ data }),
        (error) => ({ error: asApiError(error) }),
      );
      if (stop.signal.aborted) return;
      const isUnreachable = outcome.error?.status === 0;
      setState(({ data }) => (isUnreachable ? { data, ...outcome } : outcome));
      if (isUnreachable || everyMs) timer = window.setTimeout(run, everyMs ?? RETRY_MS);
    }
    void run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, reloads, everyMs]);
  return { ...state, reload: () => setReloads((count) => count + 1) };
}

export const useTool = <Name extends ToolName>(tool: Name, args: object, everyMs?: number) =>
  useQuery(tool + JSON.stringify(args), (signal) => callTool(tool, { ...MAX_RESULT, ...args }, signal), everyMs);

export const useOwner = <Name extends OwnerAction>(action: Name, args: ArgumentsOf<Name>, everyMs?: number) =>
  useQuery(action + JSON.stringify(args), (signal) => callOwner(action, args, signal), everyMs);

/** Runs a request that the user started and keeps its error for display. `after` runs on success and on failure. */
export function useAction(after?: () => void) {
  const [error, setError] = useState<ApiError>();
  const run = (work: Promise<unknown>) =>
    work
      .then(
        () => setError(undefined),
        (thrown) => setError(asApiError(thrown)),
      )
      .finally(after);
  return { error, run };
}
