import { expect, it } from 'vitest';
import { eventually, openRecorder } from '../support/harness.js';

const note = (n) => ({ type: 'log', data: { n, message: `line ${n}` } });

async function threeRuns() {
  const opened = await openRecorder();
  await opened.push([note(0)]);
  for (const [index, name] of ['a', 'b', 'a'].entries()) {
    await opened.call('events_mark', { name });
    await opened.push([note(index + 1), { type: 'mark', subject: 'b' }, note(index + 1)]);
  }
  const numbers = async (args) => (await opened.all({ types: ['log'], ...args })).map(({ data }) => data.n);
  return { ...opened, numbers };
}

it('stores a mark and returns a cursor after it', async () => {
  const { push, call } = await openRecorder();
  const { lastId, streamId } = await call('events_mark', { name: 'before login', note: 'second try' });
  await push([note(1)]);
  expect((await call('query_events', { id: lastId })).events).toMatchObject([
    { type: 'mark', subject: 'before login', data: { name: 'before login', note: 'second try' } },
  ]);
  expect((await call('events_wait', { afterId: lastId, streamId })).events).toMatchObject([note(1)]);
});

it("selects from the latest mark of a name to the next, whatever a game's own marks", async () => {
  const { numbers, call, recorder } = await threeRuns();
  for (const isSealed of [false, true]) {
    if (isSealed) await recorder.upkeep.settle();
    expect([await numbers({ mark: 'a' }), await numbers({ mark: 'b' })]).toEqual([
      [3, 3],
      [2, 2],
    ]);
    expect(await call('events_stats', { mark: 'b' })).toMatchObject({ matched: 3 });
    expect(await call('events_summarize', { mark: 'b', types: ['log'] })).toMatchObject({ matched: 2 });
    expect(await call('get_dalamud_log', { mark: 'b' })).toMatchObject({ count: 2 });
    expect(await call('get_state', { mark: 'b', types: ['log'] })).toMatchObject({ events: [{ data: { n: 2 } }] });
    expect(await call('events_wait', { mark: 'b', timeoutMs: 0 })).toMatchObject({ count: 3 });
  }
});

it('names the marks that there are', async () => {
  const { call } = await threeRuns();
  for (const tool of ['query_events', 'events_delete']) {
    await expect(call(tool, { mark: 'c' })).rejects.toThrow('There is no mark "c". The latest are "a", "b".');
  }
});

it('deletes only within the mark', async () => {
  const { numbers, call } = await threeRuns();
  await call('events_delete', { mark: 'b' });
  expect(await numbers()).toEqual([0, 1, 1, 3, 3]);
  await call('events_delete', { mark: 'a', types: ['log'] });
  expect(await numbers()).toEqual([0, 1, 1]);
});

it('does not give a wait the events after a mark that is set meanwhile', async () => {
  const { push, call, recorder } = await openRecorder();
  await call('events_mark', { name: 'a' });
  const wait = call('events_wait', { mark: 'a', types: ['log'], timeoutMs: 50_000 });
  await eventually(() => expect(recorder.log.parkedWaits).toBe(1));
  await call('events_mark', { name: 'b' });
  await push([note(1)]);
  await call('events_mark', { name: 'a' });
  await push([note(2)]);
  expect((await wait).events).toMatchObject([note(2)]);
});
