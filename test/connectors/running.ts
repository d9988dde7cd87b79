import { expect } from 'vitest';
import { eventually, openRecorder } from '../support/harness.js';

/** A recorder that runs these connectors. After `recorder.close()`, call this again on its `data` to restart it. */
export async function recording(connectors, data = undefined) {
  const opened = await openRecorder({ connectors }, data);
  opened.recorder.startConnectors();
  const status = async () => (await opened.call('recorder_status')).sources[0];
  const story = async (filter = {}) => (await opened.all(filter)).map(({ type }) => type);
  return {
    ...opened,
    status,
    story,
    untilStatus: (expected) => eventually(async () => expect(await status()).toMatchObject(expected)),
    untilStory: (expected, filter = {}) => eventually(async () => expect(await story(filter)).toEqual(expected)),
    untilCount: (type, count) =>
      eventually(async () => expect((await opened.call('events_stats', { types: [type] })).matched).toBe(count)),
  };
}

export const OUTAGE = ['source_down', 'gap', 'source_up'];
export const FAILING = { connected: false, lastError: expect.any(String) };
