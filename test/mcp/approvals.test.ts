import { describe, expect, test } from 'vitest';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, startServer } from '../support/harness.js';
import { CLIENTS } from './clients.js';

describe.each(Object.entries(CLIENTS))('%s', (_, connect) => {
  test('a call waits for the owner, and runs only if they approve', async () => {
    const server = await startServer({ permissions: { tools: { events_mark: 'ask' } } });
    const { call } = await connect(server);
    const approvals = async (...args) => (await runInProcess(['approvals', ...args, '--data', server.data])).stdout;
    const waiting = async () => JSON.parse(await approvals('--json')).approvals;
    const marks = async () => (await server.all({ types: ['mark'] })).map(({ subject }) => subject);

    async function ask(name, options) {
      const outcome = call('events_mark', { name }, options).catch((error) => error);
      await eventually(async () => expect(await waiting()).toMatchObject([{ tool: 'events_mark', args: { name } }]));
      return { outcome, id: (await waiting())[0].id };
    }

    const approved = await ask('approved');
    expect(await marks()).toEqual([]);
    await approvals(approved.id, 'once');
    expect(await approved.outcome).not.toBeInstanceOf(Error);

    const refused = await ask('refused');
    await approvals(refused.id, 'no');
    expect(await refused.outcome).toMatchObject({ code: 'forbidden', message: expect.stringContaining('refused') });

    const cancel = new AbortController();
    await ask('cancelled', { signal: cancel.signal });
    cancel.abort();
    await eventually(async () => expect(await waiting()).toEqual([]));

    const lasting = await ask('lasting');
    await approvals(lasting.id, 'session');
    await lasting.outcome;
    await call('events_mark', { name: 'unasked' });
    expect(await marks()).toEqual(['approved', 'lasting', 'unasked']);
  });
});
