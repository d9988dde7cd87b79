import { AfterlogError, messageOf } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import { type EventInput, isData } from '../../events/event.js';
import { type LineFormat, malformedInput } from '../format.js';
import { eventsOfRequest } from './otlp.js';
import type { Signal } from './protobuf.js';

const SIGNAL_OF_KEY: [string, Signal][] = [
  ['resourceLogs', 'logs'],
  ['resourceMetrics', 'metrics'],
  ['resourceSpans', 'traces'],
];

function decodeRequest(line: string): (EventInput | AfterlogError)[] {
  let request: unknown;
  try {
    request = parseJson(line);
  } catch (error) {
    throw malformedInput(`Not JSON: ${messageOf(error)}`);
  }
  const signals = SIGNAL_OF_KEY.filter(([key]) => isData(request) && key in request);
  if (signals.length === 0) throw malformedInput('OTLP has "resourceLogs", "resourceMetrics" or "resourceSpans".');
  return signals.flatMap(([, signal]) => eventsOfRequest(signal, request));
}

/** Gives a record the shape of any other file's: one line of `message`, and the rest with the exception in `detail`. */
function withDetail(event: EventInput): EventInput {
  const { exception, ...data } = event.data ?? {};
  if (typeof data.message !== 'string') return event;
  const [message, ...lines] = data.message.split(/\r?\n/);
  return { ...event, data: { ...data, message, detail: [...lines, exception ?? []].flat().join('\n') || undefined } };
}

/** What OpenTelemetry's file exporters write: on each line, the JSON of one request. */
export const otlpFile: LineFormat = {
  name: 'otlp',
  keepsLines: true,
  readsJson: true,
  recognises: (line) => /^\s*\{\s*"resource(?:Logs|Metrics|Spans)"\s*:/.test(line),
  createDecoder() {
    const problems: string[] = [];
    return {
      decode(line) {
        const events: EventInput[] = [];
        for (const result of decodeRequest(line)) {
          if (result instanceof AfterlogError) problems.push(result.message);
          else events.push(result.type === 'log' ? withDetail(result) : result);
        }
        return events;
      },
      takeProblems: () => problems.splice(0),
    };
  },
};
