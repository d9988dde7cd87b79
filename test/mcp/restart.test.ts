import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { spawnRecorder } from '../support/command.js';
import { eventually, postJson, scratchFolder, startServer } from '../support/harness.js';
import { CLIENTS, untilParked } from './clients.js';

const portOf = ({ url }) => Number(new URL(url).port);
const push = ({ url }, numbers) =>
  postJson(
    `${url}/v1/events`,
    numbers.map((n) => ({ type: 'tick', data: { n } })),
  );

/** What the server's instructions tell an agent to do. */
async function waitLoop(call, seen, total) {
  let { lastId, streamId } = await call('events_wait', { timeoutMs: 0, afterId: 0, types: ['none'] });
  while (seen.length < total) {
    try {
      // Over SSE, only the client's timeout ends a call that a crash has cut off.
      const page = await call(
        'events_wait',
        { types: ['tick'], afterId: lastId, streamId, count: 2, timeoutMs: 2000 },
        { timeout: 4000 },
      );
      seen.push(...page.events.map(({ data }) => data.n));
      lastId = page.lastId;
    } catch {
      await setTimeout(50);
    }
  }
}

test.each(Object.entries(CLIENTS))('%s: a wait loop misses nothing across a stop and a crash', async (_, connect) => {
  const data = scratchFolder();
  let recorder = await spawnRecorder(data);
  const { call } = await connect({ url: recorder.url, data });
  const seen = [];
  const loop = waitLoop(call, seen, 9);
  for (const [round, signal] of ['SIGTERM', 'SIGKILL'].entries()) {
    await untilParked(recorder, 1);
    await push(
      recorder,
      [1, 2, 3].map((n) => n + 3 * round),
    );
    await recorder.stop(signal);
    const port = portOf(recorder);
    // Only a recorder that will be killed needs a process of its own.
    recorder = await (signal === 'SIGKILL' ? startServer({ port }, data) : spawnRecorder(data, ['--port', `${port}`]));
  }
  await push(recorder, [7, 8, 9]);
  await loop;
  expect(seen).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test('a call whose progress stream a crash cuts off is told so, instead of hanging', async () => {
  const data = scratchFolder();
  const recorder = await spawnRecorder(data);
  // The client's two tries are too few for a busy test machine.
  const { call } = await CLIENTS['Streamable HTTP'](recorder, { reconnectionOptions: { maxRetries: 20 } });
  const reports = [];
  const outcome = call('events_wait', { timeoutMs: 50_000 }, { onprogress: (report) => reports.push(report) }).catch(
    (error) => error,
  );
  await eventually(() => expect(reports).not.toEqual([]));
  await recorder.stop('SIGKILL');
  await startServer({ port: portOf(recorder) }, data);
  expect(await outcome).toMatchObject({ code: 'unavailable', retryable: true });
});

test.each(['stdio', '2026-07-28 over stdio'])(
  '%s: waits and subscriptions follow the recorder to a new port and token',
  async (name) => {
    const data = scratchFolder();
    const first = await spawnRecorder(data);
    const { call, watch, hints } = await CLIENTS[name]({ data });
    await watch(['afterlog://status']);
    const fromCursor = call('events_wait', { types: ['tick'], afterId: 0, timeoutMs: 50_000 });
    const fromNow = call('events_wait', { types: ['tick'], timeoutMs: 50_000 }).catch((error) => error);
    await untilParked(first, 2);
    await first.stop('SIGKILL');
    // Repeating this one would silently skip whatever was stored in between.
    expect(await fromNow).toMatchObject({ code: 'unavailable', retryable: true });

    hints.length = 0;
    const { url } = await startServer({ token: 'second' }, data);
    await eventually(async () => {
      await postJson(`${url}/v1/events?token=second`, { type: 'tick' });
      expect(hints).toContain('afterlog://status');
    });
    expect((await fromCursor).events[0].type).toBe('tick');
  },
);
