import { AfterlogError } from '../../common/errors.js';

/** An endpoint that is loaded for its first request: each line of the SDK costs much of a start's time and memory. */
export function onDemand<Endpoint extends { close(): Promise<void> }>(load: () => Promise<Endpoint>) {
  let loading: Promise<Endpoint> | undefined;
  let isClosed = false;
  return {
    async get(): Promise<Endpoint> {
      if (!isClosed) loading ??= load();
      const endpoint = await loading;
      if (endpoint && !isClosed) return endpoint;
      // From here on a call could be taken and its answer lost, or a stream opened that nothing would end.
      throw new AfterlogError('unavailable', 'The recorder is stopping. Call again once it is back.');
    },
    async close(): Promise<void> {
      isClosed = true;
      await (await loading)?.close();
    },
  };
}
