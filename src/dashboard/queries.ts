import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import type { ToolName } from '../tools/catalog.js';
import type { ArgumentsOf, OwnerAction } from '../tools/owner-actions.js';
import { type ApiError, asApiError, callOwner, callTool, MAX_RESULT } from './api.js';

const RETRY_MS = 1000;
/** The previous subject's result stays this long while the next loads, so that a quick answer does not flicker. */
const LINGER_MS = 200;

export interface Query<Result> {
  data?: Result;
  /** Why there is no data. */
  error?: ApiError;
  /** The recorder does not answer, so `data` may be out of date. */
  isOffline?: boolean;
  reload(): void;
}

interface QueryOptions {
  /** Loads again this long after each result. */
  everyMs?: number;
  /** What the result is about, if several keys share that, as when a list grows. Default: the key. */
  subject?: string;
}

/** Loads when `key` changes, and retries while the recorder is offline. A result is dropped when its subject changes. */
export function useQuery<Result>(
  key: string,
  load: (signal: AbortSignal) => Promise<Result>,
  { everyMs, subject = key }: QueryOptions = {},
): Query<Result> {
  const [state, setState] = useState<Omit<Query<Result>, 'reload'> & { subject?: string }>({});
  const [reloads, setReloads] = useState(0);
  useEffect(() => {
    const stop = new AbortController();
    const lingering = setTimeout(() => setState((old) => (old.subject === subject ? old : {})), LINGER_MS);
    let timer: number | undefined;
    async function run() {
      const outcome: typeof state = await load(stop.signal).then(
        (data) => ({ data }),
        (error) => ({ error: asApiError(error) }),
      );
      if (stop.signal.aborted) return;
      const isOffline = outcome.error?.isOffline;
      setState((old) =>
        isOffline && old.data && old.subject === subject ? { ...old, isOffline } : { ...outcome, isOffline, subject },
      );
      if (isOffline || everyMs) timer = window.setTimeout(run, isOffline ? RETRY_MS : everyMs);
    }
    void run();
    return () => {
      stop.abort();
      clearTimeout(timer);
      clearTimeout(lingering);
    };
  }, [key, reloads, everyMs]);
  return { ...state, reload: () => setReloads((count) => count + 1) };
}

export const useTool = <Name extends ToolName>(tool: Name, args: object, options?: QueryOptions) =>
  useQuery(tool + JSON.stringify(args), (signal) => callTool(tool, { ...MAX_RESULT, ...args }, signal), options);

export const useOwner = <Name extends OwnerAction>(action: Name, args: ArgumentsOf<Name>, options?: QueryOptions) =>
  useQuery(action + JSON.stringify(args), (signal) => callOwner(action, args, signal), options);

/** Whether the recorder is offline, or its settings file is broken. An action's error is out of date once that ends. */
export const IsTroubled = createContext(false);

/** Runs a request that the user started and keeps its error for display. `after` runs on success and on failure. */
export function useAction(after?: () => void) {
  const [state, setState] = useState<{ isBusy?: boolean; error?: ApiError }>({});
  const isTroubled = useContext(IsTroubled);
  useEffect(() => {
    if (!isTroubled) setState((old) => (old.error ? {} : old));
  }, [isTroubled]);
  async function run(work: Promise<unknown>): Promise<void> {
    setState({ isBusy: true });
    setState(
      await work.then(
        () => ({}),
        (thrown) => ({ error: asApiError(thrown) }),
      ),
    );
    after?.();
  }
  return { ...state, run };
}
