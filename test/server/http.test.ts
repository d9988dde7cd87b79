import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { eventually, startServer } from '../support/harness.js';

const NDJSON = { 'content-type': 'application/x-ndjson' };

describe('POST /v1/events', () => {
  it('takes one event, a list, NDJSON and gzip', async () => {
    const { post, all } = await startServer();
    const { status, body } = await post('/v1/events', { type: 'a' });
    expect([status, body]).toEqual([200, { stored: 1, throttled: 0, duplicates: 0, rejected: [], lastId: 1 }]);
    await post('/v1/events?source=plugin', [{ type: 'b' }, { type: 'c', source: 'own' }]);
    await post('/v1/events', '\uFEFF{"type":"d"}\r\n\r\n{"type":"e"}', NDJSON);
    await post('/v1/events', gzipSync('{"type":"f"}'), { 'content-encoding': 'gzip', 'content-type': 'text/plain' });
    expect((await all()).map(({ type, source }) => `${type} ${source}`).join()).toBe(
      'a http,b plugin,c own,d http,e http,f http',
    );
  });

  it('gives the position of each bad line, and stores the rest', async () => {
    const { post } = await startServer();
    const { body } = await post('/v1/events', '{"type":"a"}\n\n{oops\n{"kind":"chat"}\n{"type":"b"}\n', NDJSON);
    expect(body).toMatchObject({
      stored: 2,
      rejected: [{ index: 1, message: expect.stringMatching(/^Line 3/) }, { index: 2 }],
    });
  });

  it('keeps a __proto__ key as data', async () => {
    const { post } = await startServer();
    await post('/v1/events', '{"type":"a","data":{"__proto__":{"polluted":true}}}');
    const { body } = await post('/v1/tools/query_events', { where: ['__proto__.polluted = true'] });
    expect(JSON.stringify(body.events[0].data)).toBe('{"__proto__":{"polluted":true}}');
    expect({}.polluted).toBeUndefined();
  });

  it('answers a batch out of turn with a retryable error', async () => {
    const { post } = await startServer();
    const send = (seq) => post('/v1/events', { type: 'a' }, { 'afterlog-producer': 'p', 'afterlog-seq': seq });
    await send('1');
    expect((await send('1')).body).toMatchObject({ stored: 0, duplicates: 1 });
    expect(await send('3')).toMatchObject({ status: 409, body: { error: { code: 'sequence_gap', retryable: true } } });
  });

  it.each([
    ['broken JSON', '{"type":', {}, 400, 'invalid_body'],
    ['an empty body', '', {}, 400, 'invalid_body'],
    ['Latin-1', Buffer.from('{"type":"é"}', 'latin1'), {}, 400, 'invalid_body'],
    ['broken gzip', 'nope', { 'content-encoding': 'gzip' }, 400, 'invalid_body'],
    ['another encoding', 'nope', { 'content-encoding': 'br' }, 415, 'unsupported_media_type'],
    ['a producer without a number', '{"type":"a"}', { 'afterlog-producer': 'p' }, 400, 'invalid_argument'],
    [
      'a number that is none',
      '{"type":"a"}',
      { 'afterlog-producer': 'p', 'afterlog-seq': '1.5' },
      400,
      'invalid_argument',
    ],
    ['a body past 16 MiB', ' '.repeat(17 << 20), {}, 413, 'limit_exceeded'],
    [
      'gzip that inflates past 16 MiB',
      gzipSync(' '.repeat(64 << 20)),
      { 'content-encoding': 'gzip' },
      413,
      'limit_exceeded',
    ],
  ])('refuses %s', async (_, body, headers, status, code) => {
    const { post, all } = await startServer();
    expect(await post('/v1/events', body, headers)).toMatchObject({ status, body: { error: { code } } });
    expect(await all()).toEqual([]);
  });
});

describe('tools and status', () => {
  it('names the tools when an unknown one is called', async () => {
    const { post } = await startServer();
    const { status, body } = await post('/v1/tools/wait', {});
    expect([status, body.error.code]).toEqual([404, 'unknown_tool']);
    expect(body.error.message).toContain('events_wait');
  });

  it('frees a parked wait when its client goes away', async () => {
    const { url, recorder } = await startServer();
    const leave = new AbortController();
    const waiting = fetch(`${url}/v1/tools/events_wait`, {
      method: 'POST',
      body: '{"timeoutMs":50000}',
      signal: leave.signal,
    });
    await eventually(() => expect(recorder.log.parkedWaits).toBe(1));
    leave.abort();
    await expect(waiting).rejects.toThrow();
    await eventually(() => expect(recorder.log.parkedWaits).toBe(0));
  });

  it("serves health, the catalog and metrics, with a source's name kept as text", async () => {
    const { url, push } = await startServer();
    await push([{ type: 'a', source: 'odd"\n} 9' }]);
    expect(await (await fetch(`${url}/health`)).json()).toMatchObject({ status: 'ok', lastId: 1 });
    expect((await (await fetch(`${url}/tools`)).json()).tools).toContainEqual(
      expect.objectContaining({ name: 'events_wait' }),
    );
    expect(await (await fetch(`${url}/metrics`)).text()).toContain(
      'afterlog_events_stored_total{source="odd\\"\\n} 9"} 1\n',
    );
  });
});
