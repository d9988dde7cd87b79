import { AfterlogError } from '../../common/errors.js';

/** Loads an endpoint on its first request, because each version of the SDK adds much start-up time and memory. */
export function lazyEndpoint<Endpoint extends { close(): Promise<void> }>(load: () => Promise<Endpoint>) {
  let loading: Promise<Endpoint> | undefined;
  let isClosed = false;
  return {
    async get(): Promise<Endpoint> {
      if (!isClosed) loading ??= load();
      const endpoint = await loading;
      if (endpoint && !isClosed) return endpoint;
      // After close, a call's response could be lost, and a new stream would never be ended.
      throw new AfterlogError('unavailable', 'The recorder is stopping. Call again once it is back.');
    },
    async close(): Promise<void> {
      isClosed = true;
      await (await loading)?.close();
    },
  };
}
