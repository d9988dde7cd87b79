import protobuf from 'protobufjs';
import { AfterlogError, messageOf } from '../../common/errors.js';
import type { Data } from '../../events/event.js';

/** The fields of opentelemetry-proto that are recorded, under their JSON names. Decoding skips the others. */
const { root } = protobuf.parse(`
  edition = "2023";
  // Invalid UTF-8 in one log record must not fail the whole batch.
  option features.utf8_validation = NONE;

  message AnyValue {
    string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4;
    ValueList arrayValue = 5; KeyValueList kvlistValue = 6; bytes bytesValue = 7;
  }
  message ValueList { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message Scope { string name = 1; string version = 2; repeated KeyValue attributes = 3; }

  message logs { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message ScopeLogs { Scope scope = 1; repeated LogRecord logRecords = 2; }
  message LogRecord {
    fixed64 timeUnixNano = 1; int32 severityNumber = 2; string severityText = 3; AnyValue body = 5;
    repeated KeyValue attributes = 6; bytes traceId = 9; bytes spanId = 10; fixed64 observedTimeUnixNano = 11;
    string eventName = 12;
  }

  message traces { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
  message Span {
    bytes traceId = 1; bytes spanId = 2; string traceState = 3; bytes parentSpanId = 4; string name = 5; int32 kind = 6;
    fixed64 startTimeUnixNano = 7; fixed64 endTimeUnixNano = 8; repeated KeyValue attributes = 9;
    repeated SpanEvent events = 11; repeated SpanLink links = 13; SpanStatus status = 15;
  }
  message SpanEvent { fixed64 timeUnixNano = 1; string name = 2; repeated KeyValue attributes = 3; }
  message SpanLink { bytes traceId = 1; bytes spanId = 2; repeated KeyValue attributes = 4; }
  message SpanStatus { string message = 2; int32 code = 3; }

  message metrics { repeated ResourceMetrics resourceMetrics = 1; }
  message ResourceMetrics { Resource resource = 1; repeated ScopeMetrics scopeMetrics = 2; }
  message ScopeMetrics { Scope scope = 1; repeated Metric metrics = 2; }
  message Metric {
    string name = 1; string description = 2; string unit = 3; Numbers gauge = 5; Numbers sum = 7;
    Histogram histogram = 9; Exponential exponentialHistogram = 10; Summary summary = 11;
  }
  message Numbers { repeated NumberPoint dataPoints = 1; int32 aggregationTemporality = 2; bool isMonotonic = 3; }
  message Histogram { repeated HistogramPoint dataPoints = 1; int32 aggregationTemporality = 2; }
  message Exponential { repeated ExponentialPoint dataPoints = 1; int32 aggregationTemporality = 2; }
  message Summary { repeated SummaryPoint dataPoints = 1; }
  message NumberPoint {
    fixed64 startTimeUnixNano = 2; fixed64 timeUnixNano = 3; double asDouble = 4; sfixed64 asInt = 6;
    repeated KeyValue attributes = 7;
  }
  message HistogramPoint {
    fixed64 startTimeUnixNano = 2; fixed64 timeUnixNano = 3; fixed64 count = 4; double sum = 5;
    repeated fixed64 bucketCounts = 6; repeated double explicitBounds = 7; repeated KeyValue attributes = 9;
    double min = 11; double max = 12;
  }
  message ExponentialPoint {
    repeated KeyValue attributes = 1; fixed64 startTimeUnixNano = 2; fixed64 timeUnixNano = 3; fixed64 count = 4;
    double sum = 5; sint32 scale = 6; fixed64 zeroCount = 7; Buckets positive = 8; Buckets negative = 9;
    double min = 12; double max = 13; double zeroThreshold = 14;
  }
  message Buckets { sint32 offset = 1; repeated uint64 bucketCounts = 2; }
  message SummaryPoint {
    fixed64 startTimeUnixNano = 2; fixed64 timeUnixNano = 3; fixed64 count = 4; double sum = 5;
    repeated Quantile quantileValues = 6; repeated KeyValue attributes = 7;
  }
  message Quantile { double quantile = 1; double value = 2; }

  message response { PartialSuccess partialSuccess = 1; }
  message PartialSuccess { int64 rejected = 1; string errorMessage = 2; }
  message status { string message = 2; }
`);

export type Signal = 'logs' | 'metrics' | 'traces';

const MAX_FIELDS = 2_000_000;

/** Limits the number of fields. A size limit is not enough: an empty message of 2 bytes takes 100 in memory. */
class CountingReader extends protobuf.BufferReader {
  #fields = 0;

  override tag(): number {
    if (++this.#fields <= MAX_FIELDS) return super.tag();
    throw new AfterlogError('limit_exceeded', `The request has over ${MAX_FIELDS} fields. Send smaller batches.`);
  }
}

/** Decodes a request into the shape of the OTLP JSON encoding, except that bytes fields stay binary. */
export function decodeRequest(signal: Signal, bytes: Buffer): Data {
  const type = root.lookupType(signal);
  try {
    return type.toObject(type.decode(new CountingReader(bytes)), { longs: String, json: true });
  } catch (error) {
    if (error instanceof AfterlogError) throw error;
    throw new AfterlogError('invalid_body', `The body is not an OTLP ${signal} request: ${messageOf(error)}.`);
  }
}

export function encodeReply(name: 'response' | 'status', reply: Data): Uint8Array {
  return root.lookupType(name).encode(reply).finish();
}
