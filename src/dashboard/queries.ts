import { useEffect, useState } from 'preact/hooks';
import type { ArgumentsOf, OwnerAction } from '../tools/owner-actions.js';
import { type ApiError, act, asApiError, callTool, ROOMY } from './api.js';

const RETRY_MS = 1000;

interface Query<Result> {
  /** The last answer stays until the next comes, so that nothing flickers. */
  data?: Result;
  error?: ApiError;
  reload(): void;
}

/** Loads whenever `key` changes, again `everyMs` after each answer, and until a recorder that is away comes back. */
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
      const isAway = outcome.error?.status === 0;
      setState(({ data }) => (isAway ? { data, ...outcome } : outcome));
      if (isAway || everyMs) timer = window.setTimeout(run, everyMs ?? RETRY_MS);
    }
    void run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, reloads, everyMs]);
  return { ...state, reload: () => setReloads((count) => count + 1) };
}

export const useTool = <Result>(tool: string, args: object, everyMs?: number) =>
  useQuery(tool + JSON.stringify(args), (signal) => callTool<Result>(tool, { ...ROOMY, ...args }, signal), everyMs);

export const useOwner = <Name extends OwnerAction>(action: Name, args: ArgumentsOf<Name>, everyMs?: number) =>
  useQuery(action + JSON.stringify(args), (signal) => act(action, args, signal), everyMs);

/** For what a click sets off: keeps its error for showing, and then calls `after` either way. */
export function useAttempt(after?: () => void) {
  const [error, setError] = useState<ApiError>();
  const attempt = (work: Promise<unknown>) =>
    work
      .then(
        () => setError(undefined),
        (thrown) => setError(asApiError(thrown)),
      )
      .finally(after);
  return { error, attempt };
}
