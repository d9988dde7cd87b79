import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { context, SpanStatusCode, trace } from '@opentelemetry/api';
import { OTLPLogExporter as JsonLogs } from '@opentelemetry/exporter-logs-otlp-http';
import { OTLPLogExporter as ProtobufLogs } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPMetricExporter as JsonMetrics } from '@opentelemetry/exporter-metrics-otlp-http';
import { OTLPMetricExporter as ProtobufMetrics } from '@opentelemetry/exporter-metrics-otlp-proto';
import { OTLPTraceExporter as JsonSpans } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufSpans } from '@opentelemetry/exporter-trace-otlp-proto';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchLogRecordProcessor, LoggerProvider } from '@opentelemetry/sdk-logs';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { describe, expect, test, vi } from 'vitest';
import { AfterlogError } from '../../src/common/errors.js';
import { startServer } from '../support/harness.js';

const resource = resourceFromAttributes({ 'service.name': 'skyforge' });
const T0 = 1_790_000_000_123;

describe.each([
  ['JSON', JsonLogs, JsonMetrics, JsonSpans, 'none'],
  ['protobuf with gzip', ProtobufLogs, ProtobufMetrics, ProtobufSpans, 'gzip'],
])('the official exporters, in %s', (_, Logs, Metrics, Spans, compression) => {
  test('deliver log lines, and named events with their attributes as data', async () => {
    const { url, all, call } = await startServer();
    const exporter = new Logs({ url: `${url}/v1/logs`, compression });
    const provider = new LoggerProvider({ resource, processors: [new BatchLogRecordProcessor({ exporter })] });
    const logger = provider.getLogger('render');
    const attributes = { frame: 0, vsync: false, 'exception.stacktrace': 'at draw()' };
    logger.emit({ timestamp: new Date(T0), severityNumber: 18, body: 'Shader failed ✗', attributes });
    logger.emit({ eventName: 'damage', attributes: { targetName: 'Wyrm', amount: 12.5 } });
    await provider.shutdown();

    expect(await all({ types: ['log', 'damage'] })).toMatchObject([
      { timestamp: T0, source: 'skyforge', kind: 'log', data: { level: 'error', logger: 'render', attributes } },
      { source: 'skyforge', kind: 'combat', type: 'damage', data: { targetName: 'Wyrm', amount: 12.5 } },
    ]);
    const { lines } = await call('get_dalamud_log', { minLevel: 'Error' });
    expect(lines).toMatchObject([{ message: 'Shader failed ✗', exception: 'at draw()' }]);
  });

  test('deliver metrics, and a counter adds up however often it was exported', async () => {
    const { url, all, call } = await startServer();
    const reader = new PeriodicExportingMetricReader({
      exporter: new Metrics({ url: `${url}/v1/metrics`, compression }),
    });
    const provider = new MeterProvider({ resource, readers: [reader] });
    const meter = provider.getMeter('economy');
    const gold = meter.createCounter('gold.looted');
    gold.add(5, { zone: 'mine' });
    await provider.forceFlush();
    await sleep(5);
    gold.add(7, { zone: 'mine' });
    gold.add(30, { zone: 'keep' });
    meter.createGauge('fps').record(0);
    for (const ms of [16, 40]) meter.createHistogram('frame.time', { unit: 'ms' }).record(ms);
    await provider.forceFlush();
    await provider.shutdown();

    const { groups } = await call('events_stats', {
      subject: 'gold.looted',
      field: 'delta',
      groupBy: ['attributes.zone'],
    });
    expect(Object.fromEntries(groups.map(({ key, sum }) => [key['attributes.zone'], sum]))).toEqual({
      mine: 12,
      keep: 30,
    });
    expect((await all({ subject: 'fps' }))[0]).toMatchObject({
      kind: 'telemetry',
      data: { value: 0, metricType: 'gauge' },
    });
    expect((await all({ subject: 'frame.time' }))[0].data).toMatchObject({
      count: 2,
      sum: 56,
      min: 16,
      max: 40,
      unit: 'ms',
    });
  });

  test('deliver spans with their ids, duration, status and events', async () => {
    const { url, all } = await startServer();
    const exporter = new Spans({ url: `${url}/v1/traces`, compression });
    const provider = new BasicTracerProvider({ resource, spanProcessors: [new BatchSpanProcessor(exporter)] });
    const tracer = provider.getTracer('loader');
    const level = tracer.startSpan('level');
    const mesh = tracer.startSpan('mesh', { startTime: new Date(T0) }, trace.setSpan(context.active(), level));
    mesh.addEvent('retry', { attempt: 2 }).setStatus({ code: SpanStatusCode.ERROR, message: 'missing' });
    mesh.end(new Date(T0 + 250));
    await provider.shutdown();

    const [event] = await all();
    expect(event).toMatchObject({ type: 'span', subject: 'mesh', timestamp: T0 });
    expect(event.data).toMatchObject({
      durationMs: 250,
      status: 'error',
      statusMessage: 'missing',
      traceId: level.spanContext().traceId,
      parentSpanId: level.spanContext().spanId,
      events: [{ name: 'retry', attributes: { attempt: 2 } }],
    });
  });
});

const logsOf = (logRecords, attributes = []) => ({
  resourceLogs: [{ resource: { attributes }, scopeLogs: [{ logRecords }] }],
});
const line = (text) => ({ body: { stringValue: text } });
const counterAt = (startedAt, timestamp, asInt) => {
  const dataPoints = [{ startTimeUnixNano: `${startedAt}000000`, timeUnixNano: `${timestamp}000000`, asInt }];
  const metrics = [{ name: 'kills', sum: { aggregationTemporality: 2, isMonotonic: true, dataPoints } }];
  return { resourceMetrics: [{ scopeMetrics: [{ metrics }] }] };
};

/** A length-delimited protobuf field. */
const field = (number, ...parts) =>
  Buffer.from(
    protobuf.Writer.create()
      .uint32(number * 8 + 2)
      .bytes(Buffer.concat(parts))
      .finish(),
  );

async function postProtobuf(url, body) {
  const response = await fetch(url, { method: 'POST', body, headers: { 'content-type': 'application/x-protobuf' } });
  return {
    status: response.status,
    type: response.headers.get('content-type'),
    body: Buffer.from(await response.arrayBuffer()),
  };
}

test('an empty request succeeds with an empty answer in its own encoding', async () => {
  const { url, post } = await startServer();
  expect(await post('/v1/traces', {})).toMatchObject({ status: 200, body: {} });
  expect(await postProtobuf(`${url}/v1/logs`, '')).toEqual({
    status: 200,
    type: 'application/x-protobuf',
    body: Buffer.alloc(0),
  });
});

test('bad records are a partial success, and the others are stored', async () => {
  const { url, post, all } = await startServer();
  const deep = JSON.stringify(logsOf([line('first'), { traceId: 'xyz' }, 7, { body: 'DEEP' }, line('last')])).replace(
    '"DEEP"',
    `${'{"arrayValue":{"values":['.repeat(20_000)}${']}}'.repeat(20_000)}`,
  );
  const { status, body } = await post('/v1/logs', deep);
  expect(status).toBe(200);
  expect(body.partialSuccess).toEqual({
    rejectedLogRecords: '3',
    errorMessage: expect.stringMatching(/Record 1.*traceId/),
  });

  const record = (bytes) => field(2, field(5, field(1, bytes)));
  const request = field(1, field(2, record(Buffer.alloc(300_000, 'x')), record(Buffer.from([0x61, 0xff]))));
  const reply = await postProtobuf(`${url}/v1/logs`, request);
  const { root } = protobuf.parse(
    'syntax="proto3"; message R { P partial = 1; } message P { int32 count = 1; string text = 2; }',
  );
  expect(root.lookupType('R').decode(reply.body).partial).toMatchObject({
    count: 1,
    text: expect.stringContaining('256 KiB'),
  });
  expect((await all()).map(({ data }) => data.message)).toEqual(['first', 'last', 'a\uFFFD']);
});

test('values that a double cannot hold, nulls and hostile keys survive', async () => {
  const { post, all } = await startServer();
  const attributes = [
    { key: 'account', value: { intValue: '9007199254740993' } },
    { key: 'ratio', value: { doubleValue: 'NaN' } },
    { key: 'unset', value: {} },
    { key: '__proto__', value: { kvlistValue: { values: [{ key: 'admin', value: { boolValue: true } }] } } },
  ];
  const record = {
    timeUnixNano: 0,
    observedTimeUnixNano: T0 * 1e6,
    severityText: 'WARN',
    body: null,
    attributes,
    later: 1,
  };
  await post('/v1/logs?source=engine', logsOf([record]));
  const [event] = await all();
  expect(event).toMatchObject({ source: 'engine', timestamp: T0, data: { level: 'warning', message: '' } });
  expect(JSON.stringify(event.data.attributes)).toBe(
    '{"account":"9007199254740993","ratio":"NaN","unset":null,"__proto__":{"admin":true}}',
  );
});

test('a value of a shape that OTLP does not define is kept as it was sent', async () => {
  const { post, all } = await startServer();
  const [wrapped, misspelt] = [{ value: { IntValue: 7 } }, { string_value: 'Ifrit' }];
  const attributes = [
    { key: 'hp', value: wrapped },
    { key: 'zone', value: { note: 'ignored', stringValue: 'Bowl' } },
    { key: 'unset', value: { stringValue: null } },
  ];
  await post('/v1/logs', logsOf([{ body: misspelt, attributes }]));
  const [{ data }] = await all();
  expect([data.body, data.attributes]).toEqual([misspelt, { hp: wrapped, zone: 'Bowl', unset: null }]);
});

test('a request that can never succeed gets a status that is not retried', async () => {
  const { url, post, all } = await startServer();
  const wide = [{ key: 'notes', value: { stringValue: 'x'.repeat(200_000) } }];
  const replies = [
    await post('/v1/logs', '{"resourceLogs":'),
    await post('/v1/logs', { resourceLogs: 'none' }),
    await post('/v1/logs', '{}', { 'content-type': 'text/plain' }),
    await post('/v1/logs', Buffer.alloc(17 << 20, ' ')),
    await post('/v1/logs', gzipSync(Buffer.alloc(17 << 20, ' ')), { 'content-encoding': 'gzip' }),
    await post('/v1/logs', logsOf(Array(5000).fill({}), wide)),
  ];
  expect(replies.map(({ status }) => status)).toEqual([400, 400, 415, 413, 413, 413]);
  for (const { body } of replies) expect(body).toEqual({ message: expect.any(String) });

  const emptyRecords = field(1, field(2, Buffer.alloc(6 << 20, Buffer.from([0x12, 0]))));
  expect((await postProtobuf(`${url}/v1/logs`, emptyRecords)).status).toBe(413);
  const torn = await postProtobuf(`${url}/v1/logs`, Buffer.from([0x0a, 0x7f, 1]));
  expect(torn).toMatchObject({ status: 400, type: 'application/x-protobuf' });
  expect(torn.body.toString()).toContain('not an OTLP logs request');
  expect(await all()).toEqual([]);
});

test('arbitrary bytes are accepted or refused, and never fail the server', async () => {
  const { url } = await startServer();
  const property = fc.asyncProperty(
    fc.constantFrom('logs', 'metrics', 'traces'),
    fc.uint8Array(),
    async (signal, bytes) => {
      const { status } = await postProtobuf(`${url}/v1/${signal}`, field(1, field(2, field(2, bytes))));
      expect([200, 400]).toContain(status);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 150 });
});

test('a failure to store asks for a retry, and the retried counter still adds up', async () => {
  const { post, all, recorder } = await startServer();
  const start = Date.now();
  await post('/v1/metrics', counterAt(start, start + 1, 4));
  vi.spyOn(recorder, 'push').mockRejectedValueOnce(new AfterlogError('internal', 'The disk failed.'));
  const { status, headers } = await post('/v1/metrics', counterAt(start, start + 2, 10));
  expect([status, headers.get('retry-after')]).toEqual([503, '1']);
  await post('/v1/metrics', counterAt(start, start + 2, 10));
  await post('/v1/metrics', counterAt(start, start + 2, 10));
  expect((await all()).map(({ data }) => data.delta)).toEqual([4, 6, 0]);
});

test('a counter that began before the recorder gives only its growth from the first point on', async () => {
  const { post, all } = await startServer();
  await post('/v1/metrics', counterAt(1000, 2000, 900));
  await post('/v1/metrics', counterAt(1000, 3000, 905));
  expect((await all()).map(({ data }) => [data.value, data.delta])).toEqual([
    [900, undefined],
    [905, 5],
  ]);
});

test('the token is required here too', async () => {
  const { post } = await startServer({ token: 'a-long-enough-test-token' });
  expect((await post('/v1/logs', {})).status).toBe(401);
  expect((await post('/v1/logs', {}, { authorization: 'Bearer a-long-enough-test-token' })).status).toBe(200);
});
