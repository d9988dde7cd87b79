import { describe, expect, test } from 'vitest';
import { startServer } from '../support/harness.js';

const [TRACE, SPAN] = ['fbff02030405060708090a0b0c0d0e0f', 'fbff020304050607'];
const TIME = '1772395200000000000';
const PATHS = { resourceLogs: 'logs', resourceMetrics: 'metrics', resourceSpans: 'traces' };

const logs = (...logRecords) => ({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] });
const spans = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const metrics = (...metrics) => ({ resourceMetrics: [{ scopeMetrics: [{ metrics }] }] });

const AS_LISTS = {
  'a list': (bytes) => [...bytes],
  'a list of signed bytes': (bytes) => [...new Int8Array(bytes)],
  'a Buffer': (bytes) => bytes,
  'a Uint8Array': (bytes) => new Uint8Array(bytes),
};
const AS_TEXT = {
  'upper-case hex': (bytes) => bytes.toString('hex').toUpperCase(),
  base64: (bytes) => bytes.toString('base64'),
  'URL-safe base64 without padding': (bytes) => bytes.toString('base64url'),
};

async function overHttp({ post }, request) {
  expect((await post(`/v1/${PATHS[Object.keys(request)[0]]}`, request)).body).toEqual({});
}

const inFile = ({ importBytes }, request) => importBytes(`${JSON.stringify(request)}\n`);

describe.each([
  ['over HTTP', overHttp],
  ['in a file', inFile],
])('OTLP JSON %s', (_, deliver) => {
  async function stored(...requests) {
    const afterlog = await startServer();
    for (const request of requests) await deliver(afterlog, request);
    return (await afterlog.all({ types: ['log', 'span', 'metric'] })).map(({ data }) => data);
  }

  test.each(Object.entries({ ...AS_TEXT, ...AS_LISTS }))('may give ids as %s', async (_, write) => {
    const [traceId, spanId] = [TRACE, SPAN].map((hex) => write(Buffer.from(hex, 'hex')));
    const [given, ids] = [
      { traceId, spanId },
      { traceId: TRACE, spanId: SPAN },
    ];
    const point = { timeUnixNano: TIME, asInt: 1, exemplars: [{ ...given, asInt: 1 }] };
    expect(
      await stored(
        logs({ timeUnixNano: TIME, ...given }),
        spans({ startTimeUnixNano: TIME, ...given, parentSpanId: spanId, links: [given] }),
        metrics({ name: 'fps', gauge: { dataPoints: [point] } }),
      ),
    ).toMatchObject([ids, { ...ids, parentSpanId: SPAN, links: [ids] }, { value: 1 }]);
  });

  test('may give times as two halves', async () => {
    const [start, end] = [-1_000_000, 4_000_000].map((low) => ({ low, high: low < 0 ? 412_667_000 : 412_667_001 }));
    expect(await stored(spans({ startTimeUnixNano: start, endTimeUnixNano: end }))).toMatchObject([{ durationMs: 5 }]);
  });

  test('may give other bytes as lists', async () => {
    const records = Object.values(AS_LISTS).map((write) => ({
      timeUnixNano: TIME,
      attributes: [{ key: 'save', value: { bytesValue: write(Buffer.of(0xfb, 0xff, 2)) } }],
    }));
    expect(await stored(logs(...records))).toMatchObject(records.map(() => ({ attributes: { save: '+/8C' } })));
  });

  test.each([
    ['SEVERITY_NUMBER_WARN2', 'SPAN_KIND_SERVER', 'STATUS_CODE_ERROR', 'AGGREGATION_TEMPORALITY_DELTA'],
    ['WARN', 'SERVER', 'ERROR', 'DELTA'],
    ['Warn3', 'Server', 'Error', 'Delta'],
    ['13', '2', '2', '1'],
    ['SEVERITY_NUMBER_UNSPECIFIED', 2, 2, 1],
  ])('may give enums as %s, %s, %s and %s', async (severityNumber, kind, code, aggregationTemporality) => {
    const severityText = severityNumber.endsWith('UNSPECIFIED') ? 'warn' : 'other';
    const series = { aggregationTemporality, dataPoints: [{ timeUnixNano: TIME, asInt: 1, scale: '-2' }] };
    expect(
      await stored(
        logs({ timeUnixNano: TIME, severityNumber, severityText }),
        spans({ startTimeUnixNano: TIME, kind, status: { code } }),
        metrics(...['sum', 'histogram', 'exponentialHistogram'].map((type) => ({ name: type, [type]: series }))),
      ),
    ).toMatchObject([
      { level: 'warning' },
      { spanKind: 'server', status: 'error' },
      { temporality: 'delta' },
      { temporality: 'delta' },
      { temporality: 'delta', scale: -2 },
    ]);
  });
});

test('an id or an enum that is none of these is rejected, and the rest is stored', async () => {
  const { post, all } = await startServer();
  const bad = [{ traceId: 'not an id' }, { spanId: [256] }, { spanId: { low: 1 } }, { kind: 'SIDEWAYS' }];
  const { body } = await post('/v1/traces', spans(...bad, { name: 'good' }));
  expect(body.partialSuccess).toMatchObject({ rejectedSpans: '4', errorMessage: expect.stringContaining('traceId') });
  expect(await all({ types: ['span'] })).toMatchObject([{ subject: 'good' }]);
});

test.each([
  ['data: expected gauge', { data: { gauge: { dataPoints: [{ asInt: 4 }] } } }],
  ['value: expected asDouble', { gauge: { dataPoints: [{ value: { asInt: 4 } }] } }],
])('a metric whose numbers are wrapped is rejected with "%s", and not lost in silence', async (message, metric) => {
  const { post } = await startServer();
  const { body } = await post('/v1/metrics', metrics({ name: 'fps', ...metric }));
  expect(body.partialSuccess).toEqual({ rejectedDataPoints: '1', errorMessage: expect.stringContaining(message) });
});

test.each([
  ['resource_spans', { resource_spans: [{ scope_spans: [{ spans: [{}] }] }] }],
  ['instrumentationLibrarySpans', { resourceSpans: [{ instrumentationLibrarySpans: [{ spans: [{}] }] }] }],
  ['resourceLogs', logs({ body: { stringValue: 'sent to the wrong route' } })],
])('records under %s are refused by that name, and not lost in silence', async (key, request) => {
  const { post } = await startServer();
  expect(await post('/v1/traces', request)).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining(key) },
  });
});
