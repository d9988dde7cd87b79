import { expect, test } from 'vitest';
import { TOOLS } from '../../src/tools/catalog.js';
import { eventually, startServer } from '../support/harness.js';
import { CLIENTS } from './clients.js';

function fight() {
  const start = Date.now() - 60_000;
  const hit = { sourceId: '10000001', sourceName: 'Ana Vale', targetId: '40000001', targetName: 'Golem', amount: 50 };
  return [
    { type: 'combat_start', timestamp: start },
    ...[1000, 9000, 19_000].map((ms) => ({ type: 'damage', timestamp: start + ms, data: hit })),
    { type: 'combat_end', timestamp: start + 20_000, data: { outcome: 'wipe' } },
    { type: 'tick', timestamp: start + 59_000 },
  ];
}

test('a fight is announced, listed and readable at its own address', async () => {
  const server = await startServer();
  const { call, read, watch, hints } = await CLIENTS.SSE(server);
  await watch(['afterlog://encounters', 'afterlog://captures']);
  await server.push(fight());
  await eventually(() => expect(hints).toEqual(['afterlog://encounters']));
  const [{ id: encounterId }] = (await read('afterlog://encounters')).encounters;
  expect(await read(`afterlog://encounters/${encounterId}`)).toEqual(
    await call('analyze_combat_recording', { encounterId }),
  );
  await expect(read('afterlog://encounters/none')).rejects.toMatchObject({ code: -32002, data: { code: 'not_found' } });
});

test('a capture is announced when it ends, and not after unsubscribing', async () => {
  const server = await startServer();
  const { client, call, read, watch, hints } = await CLIENTS.SSE(server);
  const { sessionId } = (await call('network_capture_start', { durationSeconds: 600 })).capture;
  const uri = `afterlog://captures/${sessionId}`;
  await watch(['afterlog://captures', uri]);
  await client.unsubscribeResource({ uri: 'afterlog://captures' });
  await server.push([{ type: 'packet', data: { hex: '0102' } }]);
  await call('network_capture_stop', { sessionId });
  await eventually(() => expect(hints).toContain(uri));
  expect(hints).not.toContain('afterlog://captures');
  expect(await read(uri)).toEqual({ capture: expect.objectContaining({ sessionId, active: false, packets: 1 }) });
  expect((await read('afterlog://captures')).captures).toMatchObject([{ sessionId }]);
});

test('reading a subscription consumes nothing', async () => {
  const server = await startServer();
  const { call, read, watch, hints } = await CLIENTS.SSE(server);
  await call('events_subscribe', { name: 'pings', types: ['ping'] });
  await watch(['afterlog://subscriptions/pings']);
  await server.push([{ type: 'ping' }]);
  await eventually(() => expect(hints).toContain('afterlog://subscriptions/pings'));
  for (const _ of [1, 2]) expect(await read('afterlog://subscriptions/pings')).toMatchObject({ count: 1 });
  expect((await read('afterlog://subscriptions')).subscriptions).toMatchObject([{ name: 'pings' }]);
});

test('the prompts and instructions name only tools that exist', async () => {
  const { client } = await CLIENTS['Streamable HTTP'](await startServer());
  const { prompts } = await client.listPrompts();
  expect(prompts.map(({ name }) => name)).toEqual(['review_wipe', 'find_packet', 'test_change']);
  const texts = [client.getInstructions()];
  for (const { name } of prompts) {
    texts.push(
      (await client.getPrompt({ name, arguments: { action: 'jump', encounterId: '' } })).messages[0].content.text,
    );
  }
  for (const text of texts) {
    expect(TOOLS.map(({ name }) => name)).toEqual(expect.arrayContaining(text.match(/\b[a-z]+(_[a-z]+)+\b/g)));
  }
  const { messages } = await client.getPrompt({ name: 'review_wipe', arguments: { encounterId: 'e-7' } });
  expect(messages[0].content.text).toContain('"e-7"');
});
