import { isDeepStrictEqual } from 'node:util';
import { messageOf, quote } from '../../common/errors.js';
import { compilePattern, type Pattern } from '../../common/pattern.js';
import { describeIssues } from '../../common/schemas.js';
import { validateEvent } from '../../events/validate.js';
import type { DecodeOptions, LineFormat, RecordTrace } from '../format.js';
import { zoneNamed } from '../time-zones.js';
import { FieldTypes } from './field-types.js';
import { type FormatFile, formatFileSchema } from './format-file.js';
import { DEFAULT_LEVEL, type LineSyntax, levelReader, patternSyntax } from './line-syntax.js';
import { objectSyntax } from './object-syntax.js';
import { RecordDecoder, type RecordLayout, withoutColours } from './record-decoder.js';
import { Rule } from './rules.js';
import { timeReader } from './time-format.js';

/** Past this many pieces of a log, its span is measured from the last lines of each piece. */
const PIECES_READ_WHOLE = 16;
const LAST_LINES_READ = 20;

const wholeLine: LineSyntax = (line) => ({ data: { level: DEFAULT_LEVEL, message: line } });

/** Says where in the file a fault is. */
function at<Result>(place: string, build: () => Result): Result {
  try {
    return build();
  } catch (error) {
    throw new Error(`${place}: ${messageOf(error)}`);
  }
}

/** A pattern that takes too long does not match. The decoder is the one to report it. */
function unlessTooSlow<Result>(match: () => Result): Result | undefined {
  try {
    return match();
  } catch {
    return undefined;
  }
}

function patternCompiler(pieces: FormatFile['define']): (source: string) => Pattern {
  const defined = new Map(Object.entries(pieces));
  const expand = (_: string, name: string) => {
    if (!defined.has(name)) throw new Error(`"define" has no ${quote(name)}`);
    return `(?:${defined.get(name)})`;
  };
  return (source) => compilePattern(source.replace(/\{\{(\w+)\}\}/g, expand));
}

function compileLayout(file: FormatFile): RecordLayout & { detect: Pattern[] } {
  const compile = patternCompiler(file.define);
  const compileAll = (key: 'patterns' | 'detect' | 'continuation') =>
    file[key]?.map((source, index) => at(`${key}[${index}]`, () => compile(source)));
  const { syntax, timeZone } = file;
  const [types, readLevel] = [new FieldTypes(file.fields), levelReader(file.levels)];
  const patterns = compileAll('patterns') ?? [];
  if (syntax !== 'patterns' && patterns.length > 0) throw new Error(`patterns: the syntax ${syntax} takes none`);
  if (timeZone !== undefined) at('timeZone', () => zoneNamed(timeZone));

  const groups = patterns.flatMap((pattern) => pattern.groupNames);
  const recordFields = syntax === 'patterns' ? ['level', 'message', 'detail', ...groups] : undefined;
  const byPatterns = patterns.length > 0 ? patternSyntax(patterns, readLevel, types) : wholeLine;
  return {
    parse: syntax === 'patterns' ? byPatterns : objectSyntax(syntax, file.keys, readLevel),
    // A line among objects that is not one is a record of its own, unless the file says otherwise.
    continuation: compileAll('continuation') ?? (syntax === 'patterns' ? undefined : []),
    detect: compileAll('detect') ?? (syntax === 'patterns' ? patterns : []),
    stackTraces: file.stackTraces,
    hasTimes: groups.includes('time'),
    readTime: at('timeFormat', () => timeReader(file.timeFormat)),
    timeZone,
    rules: file.rules.map((rule, index) =>
      at(`rules[${index}]`, () => new Rule(rule, { compile, types, readLevel, recordFields })),
    ),
  };
}

function checkSample(layout: RecordLayout, { text, type, time, data }: FormatFile['samples'][number]): void {
  const lines = text.flatMap((line) => line.split(/\r?\n/));
  if (!layout.parse(lines[0] ?? '')) throw new Error(`no pattern matches ${quote(lines[0])}`);
  const traces: RecordTrace[] = [];
  const options = { now: Date.UTC(2025, 0), timeZone: layout.timeZone ?? 'UTC' };
  const decoder = new RecordDecoder(layout, { ...options, onRecord: (trace) => traces.push(trace) });
  for (const line of lines) decoder.decode(line);
  decoder.flush();
  const [first] = traces;
  if (decoder.faults[0]) throw new Error(decoder.faults[0]);
  if (!first || traces.length > 1) throw new Error(`it gives ${traces.length} records instead of one`);

  const { event } = validateEvent(first.event, { timestamp: options.now, source: 'sample' });
  const checks: [string, unknown, unknown][] = [
    ['the type', event.type, type ?? event.type],
    ['the time', new Date(event.timestamp).toISOString(), new Date(time ?? event.timestamp).toISOString()],
    ...Object.entries(data).map(([key, value]): [string, unknown, unknown] => [key, event.data?.[key], value]),
  ];
  for (const [what, found, expected] of checks) {
    if (!isDeepStrictEqual(found, expected))
      throw new Error(`${what} is ${quote(found)} instead of ${quote(expected)}`);
  }
}

async function spanOf(layout: RecordLayout, pieces: AsyncIterable<string[]>, options: DecodeOptions) {
  const { clock } = new RecordDecoder(layout, { ...options, liveTime: undefined });
  let [first, count]: [number | undefined, number] = [undefined, 0];
  for await (const lines of pieces) {
    for (const line of ++count > PIECES_READ_WHOLE ? lines.slice(-LAST_LINES_READ) : lines) {
      const written = layout.readTime(
        String(unlessTooSlow(() => layout.parse(withoutColours(line)))?.time?.value ?? ''),
      );
      if (!written || clock.read(written) === undefined || first !== undefined) continue;
      if (!clock.needsSpan) return undefined;
      first = clock.state.last?.wall;
    }
    if (first === undefined && count >= PIECES_READ_WHOLE) return undefined;
  }
  return first === undefined ? undefined : Math.max(0, (clock.state.last?.wall ?? first) - first);
}

/** Compiles the JSON of a format file and checks its samples. Throws an error that says where the fault is. */
export function defineFormat(name: string, json: unknown): LineFormat {
  const { data: file, error } = formatFileSchema.safeParse(json);
  if (error) throw new Error(describeIssues(error));
  const { detect, ...layout } = compileLayout(file);
  for (const [index, sample] of file.samples.entries()) at(`samples[${index}]`, () => checkSample(layout, sample));

  const isMarked = (line: string) =>
    detect.some((pattern) => pattern.exec(line)) && (file.syntax === 'patterns' || layout.parse(line));
  return {
    name,
    keepsLines: true,
    wantsBlankLines: true,
    readsJson: file.syntax === 'json' || file.syntax === 'clef' || undefined,
    ruleNames: layout.rules.map((rule) => rule.name),
    recognises: (line) => Boolean(unlessTooSlow(() => isMarked(withoutColours(line)))),
    accepts: (line) => Boolean(unlessTooSlow(() => layout.parse(withoutColours(line)))),
    mayHide: (privacy) => privacy.kinds.includes('log') || layout.rules.some((rule) => rule.mayHide(privacy)),
    spanOf: layout.hasTimes ? (pieces, options) => spanOf(layout, pieces, options) : undefined,
    createDecoder: (options, saved) => new RecordDecoder(layout, options, saved),
  };
}
