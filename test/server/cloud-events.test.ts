import { expect, test } from 'vitest';
import { startServer } from '../support/harness.js';

const STRUCTURED = { 'content-type': 'Application/CloudEvents+JSON; charset=utf-8' };
const BATCH = { 'content-type': 'application/cloudevents-batch+json' };
const BINARY = { 'ce-specversion': '1.0', 'ce-id': 'e1', 'ce-source': '/arena', 'ce-type': 'loot.dropped' };
const loot = { specversion: '1.0', id: 'e1', source: '/arena', type: 'loot.dropped' };

test('a structured event fills the envelope, and keeps its other attributes beside the payload', async () => {
  const { post, all } = await startServer();
  const event = {
    ...loot,
    time: '2026-03-01T19:00:00.5+01:00',
    subject: 'chest',
    shard: 4,
    unset: null,
    data: { gil: 9 },
  };
  expect((await post('/v1/events', event, STRUCTURED)).body).toMatchObject({ stored: 1, rejected: [] });
  expect(await all()).toEqual([
    {
      id: 1,
      timestamp: Date.UTC(2026, 2, 1, 18, 0, 0, 500),
      source: '/arena',
      kind: 'data',
      type: 'loot.dropped',
      subject: 'chest',
      data: { gil: 9, cloudEvent: { id: 'e1', shard: 4 } },
    },
  ]);
});

test('a bad event of a batch is rejected at its position, and the rest are stored', async () => {
  const { post, all } = await startServer();
  const faults = [
    { id: '' },
    { specversion: '0.3' },
    { time: 'noon' },
    { data_base64: '?' },
    { data: 1, data_base64: 'AA==' },
  ];
  const batch = [
    { ...loot, data: 0 },
    ...faults.map((fault) => ({ ...loot, ...fault })),
    null,
    { ...loot, data: { cloudEvent: 1 } },
  ];
  const { body } = await post('/v1/events', batch, BATCH);
  expect(body.rejected.map(({ index }) => index)).toEqual([1, 2, 3, 4, 5, 6]);
  expect((await all()).map(({ data }) => data.value)).toEqual([0, { cloudEvent: 1 }]);
  expect((await post('/v1/events', [], BATCH)).body).toMatchObject({ stored: 0, rejected: [] });
  expect((await post('/v1/events', loot, BATCH)).status).toBe(400);
  expect((await post('/v1/events', '', { 'content-type': 'application/cloudevents+avro' })).status).toBe(415);
});

test('in binary mode headers are unquoted and decoded once, and the body is read by its type', async () => {
  const { post, all } = await startServer();
  await post('/v1/events', [1, 2], { ...BINARY, 'ce-subject': '"a \\"b\\" %E2%82%AC %2541"' });
  await post('/v1/events', 'héllo', { ...BINARY, 'content-type': 'text/plain' });
  await post('/v1/events', Buffer.from([0xff, 0]), { ...BINARY, 'content-type': 'application/octet-stream' });
  await post('/v1/events', '', BINARY);
  expect(await all()).toMatchObject([
    { subject: 'a "b" € %41', data: { value: [1, 2] } },
    { data: { value: 'héllo', cloudEvent: { datacontenttype: 'text/plain' } } },
    { data: { base64: '/wA=' } },
    { type: 'loot.dropped', data: { cloudEvent: { id: 'e1' } } },
  ]);
});

test('a retry under a producer sequence stores nothing twice', async () => {
  const { post } = await startServer();
  const headers = { ...STRUCTURED, 'afterlog-producer': 'run-1', 'afterlog-seq': '1' };
  await post('/v1/events', loot, headers);
  expect((await post('/v1/events', loot, headers)).body).toMatchObject({ stored: 0, duplicates: 1 });
});
