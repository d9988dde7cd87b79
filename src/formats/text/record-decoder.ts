import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { messageOf, quote } from '../../common/errors.js';
import { KiB, LIMITS } from '../../common/limits.js';
import type { Pattern } from '../../common/pattern.js';
import type { Data, EventInput } from '../../events/event.js';
import type { DecodeOptions, LineDecoder } from '../format.js';
import { CombatMistakes } from './combat-mistakes.js';
import { DEFAULT_LEVEL, type LineSyntax, type ParsedLine } from './line-syntax.js';
import { clockState, LogClock } from './log-clock.js';
import type { Rule } from './rules.js';
import { continueTrace, isFrame, levelInBrokenJson, levelOfTrace, traceBegunBy, tracePlace } from './stack-traces.js';
import type { TimeReader } from './time-format.js';

/** A format file, compiled. */
export interface RecordLayout {
  parse: LineSyntax;
  /** Undefined if every line that `parse` refuses continues the record before it. */
  continuation: Pattern[] | undefined;
  /** Whether crashes are looked for among the lines that `parse` accepts too. */
  stackTraces: boolean;
  hasTimes: boolean;
  readTime: TimeReader;
  timeZone: string | undefined;
  rules: Rule[];
}

const recordSchema = z.object({
  data: z.record(z.string(), z.unknown()),
  timestamp: z.number().optional(),
  /** The lines after the first. */
  lines: z.array(z.string()),
  isMatched: z.boolean(),
  trace: tracePlace.optional(),
  /** Of a record whose start has been stored: its message, and whether its rule allows it no more lines. */
  stored: z.object({ message: z.string().optional(), isOneLine: z.boolean() }).optional(),
});

type LogRecord = z.output<typeof recordSchema>;

const stateSchema = z.object({
  clock: clockState.prefault({}),
  /** The last record, after any that wait for the log's first time. */
  held: z.array(recordSchema).default([]),
  heldLength: z.number().default(0),
  /** Set once it is no use to wait for a first time. */
  isUntimed: z.boolean().default(false),
  /** What a line inherits if it continues a record that has been flushed. */
  flushed: recordSchema.optional(),
});

/** In characters. What is held is saved with every batch. */
const MAX_HELD_LENGTH = 200_000;
const MAX_LIVE_WAIT_MS = 500;
const FIRST_LINE_LENGTH = 1000;
/** This many characters fit an event, even if each takes six bytes as JSON. */
const SAFE_LENGTH = 40_000;
const MAX_DATA_BYTES = LIMITS.eventBytes - 4 * KiB;

/** A server's console output has colours. */
export const withoutColours = (line: string) => (line.includes('\u001b') ? stripVTControlCharacters(line) : line);

/** Cuts a record that is too large for one event into several, so that none of it is lost. */
function withinSizeLimit(event: EventInput): EventInput[] {
  const { message, detail = '', raw, ...rest } = event.data ?? {};
  if (typeof message !== 'string' || typeof detail !== 'string') return [event];
  if (Buffer.byteLength(JSON.stringify(event.data)) <= MAX_DATA_BYTES) return [event];
  const pieces = (detail ? `${message}\n${detail}` : message).match(new RegExp(`.{1,${SAFE_LENGTH}}`, 'gsu')) ?? [];
  return pieces.map((piece, index) => {
    const [first, ...more] = piece.split('\n');
    const data = {
      ...rest,
      message: first,
      detail: more.join('\n') || undefined,
      continued: index > 0 || rest.continued,
    };
    return { ...event, data };
  });
}

/**
 * Joins a text log's lines into records, and makes an event of each. A record is held until the next one starts. Records
 * before the log's first time are held until that comes, and take it.
 */
export class RecordDecoder implements LineDecoder {
  readonly clock: LogClock;
  readonly #layout: RecordLayout;
  readonly #options: DecodeOptions;
  readonly #state: z.output<typeof stateSchema>;
  readonly #faults = new Map<'time' | 'pattern' | 'layout', string>();
  readonly #mistakes = new CombatMistakes();
  #unmatchedRecords = 0;
  #firstUnmatchedLine: number | undefined;
  #heldSince: number | undefined;

  constructor(layout: RecordLayout, options: DecodeOptions, saved: Data = {}) {
    this.#layout = layout;
    this.#options = options;
    this.#state = stateSchema.parse(saved);
    this.clock = new LogClock(options, layout.timeZone, this.#state.clock);
  }

  /** What went wrong with lines that were stored all the same. */
  get faults(): string[] {
    return [...this.#faults.values()];
  }

  decode(written: string, _unterminated?: boolean, lineNumber?: number): EventInput[] {
    const line = withoutColours(written);
    const state = this.#state;
    const last = state.held.at(-1) ?? state.flushed;
    if (line === '') return this.#continue(line);
    const { continuation, parse, stackTraces } = this.#layout;
    if (last && continuation?.some((pattern) => this.#guarded(() => pattern.exec(line)))) return this.#continue(line);
    if (last && stackTraces && this.#extendsTrace(last, line)) return this.#continue(line);
    const parsed = this.#guarded(() => parse(line));
    if (!parsed && last) {
      const joinsAny = !continuation && last.isMatched;
      if (joinsAny ? !this.#isOneLine(last) : this.#extendsTrace(last, line)) return this.#continue(line);
    }

    if (!parsed) this.#noteUnmatched(lineNumber);
    const data: Data = parsed?.data ?? { level: levelInBrokenJson(line) ?? DEFAULT_LEVEL, message: line };
    const trace = !parsed || stackTraces ? traceBegunBy(line) : undefined;
    if (trace) data.level = levelOfTrace(trace);
    const timestamp = parsed && this.#timeOf(parsed);
    if (this.#options.keepRaw) data.raw = written;
    const file = this.#options.fileLabel?.();
    if (file !== undefined) Object.assign(data, data.file !== undefined && { originalFile: data.file }, { file });
    return this.#start({ data, timestamp, lines: [], isMatched: parsed !== undefined, trace }, line.length);
  }

  hasPending(): boolean {
    return this.#state.held.length > 0;
  }

  flush(): EventInput[] {
    const last = this.#state.held.at(-1);
    const events = this.#release();
    if (!last) return events;
    const { type, data } = events.at(-1) ?? {};
    const [{ logger, file }, { level = last.data.level, message }] = [last.data, data ?? {}];
    const stored = last.stored ?? {
      message: type === 'log' ? String(message).slice(0, FIRST_LINE_LENGTH).toWellFormed() : undefined,
      isOneLine: this.#isOneLine(last),
    };
    this.#state.flushed = { ...last, data: { level, logger, file, continued: true }, lines: [], stored };
    return events;
  }

  save(): Data {
    return structuredClone(this.#state);
  }

  notes(): string[] {
    return [...this.clock.notes, ...this.faults, ...this.#mistakes.notes];
  }

  #noteUnmatched(lineNumber: number | undefined): void {
    this.#firstUnmatchedLine ??= lineNumber;
    const first = this.#firstUnmatchedLine === undefined ? '' : ` The first is line ${this.#firstUnmatchedLine}.`;
    const count = ++this.#unmatchedRecords;
    this.#faults.set('layout', `Lines not in this format are read as plain messages: ${count}.${first}`);
  }

  /** Whether the line is part of the record's stack trace. If so, this moves the record's place in that. */
  #extendsTrace(record: LogRecord, line: string): boolean {
    const { trace, data } = record;
    // A logger prints the exception under its own message. Under anything but an error, it is a crash of its own.
    const awaitsTrace = this.#layout.stackTraces && !trace && (data.level === 'error' || data.level === 'fatal');
    const place = continueTrace(line, trace) ?? (awaitsTrace ? traceBegunBy(line) : undefined);
    if (!place || (place === 'go' && !trace)) return false;
    record.trace = place;
    return true;
  }

  #isOneLine({ data, lines, stored }: LogRecord): boolean {
    if (stored) return stored.isOneLine;
    const { rules } = this.#layout;
    if (lines.at(-1) || !rules.some((rule) => rule.isOneLine)) return false;
    return this.#applyRule(rules, data, 0)?.rule.isOneLine ?? false;
  }

  #applyRule(rules: Rule[], data: Data, timestamp: number): { rule: Rule; event: EventInput } | undefined {
    for (const rule of rules) {
      const event = this.#guarded(() => rule.apply(data, timestamp));
      if (event) return { rule, event };
    }
    return undefined;
  }

  /** What shows a record's level, such as Unity's call of `LogError`, may come after its start was stored. */
  #reviseLevel(data: Data, firstLine: string | undefined): void {
    const whole = { ...data, message: firstLine ?? '', detail: `${data.message}\n${data.detail ?? ''}` };
    const rules = this.#layout.rules.filter(({ type }) => type === 'log');
    const level = this.#applyRule(rules, whole, 0)?.event.data?.level;
    if (level !== undefined && level !== data.level) Object.assign(data, { level, firstLine });
  }

  /** A pattern that takes too long counts as not matching, so that the line is still stored. */
  #guarded<Result>(match: () => Result): Result | undefined {
    try {
      return match();
    } catch (error) {
      this.#faults.set('pattern', `Some lines are read as plain text. ${messageOf(error)}`);
      return undefined;
    }
  }

  #timeOf({ time, data }: ParsedLine): number | undefined {
    if (!time) return undefined;
    const written = this.#layout.readTime(String(time.value));
    const timestamp = written && this.clock.read(written);
    if (timestamp !== undefined) return timestamp;
    data[time.key] = time.value;
    if (!this.#faults.has('time')) {
      this.#faults.set('time', `Times such as ${quote(time.value)} fit no timeFormat, so they are kept as a field.`);
    }
    return undefined;
  }

  #start(record: LogRecord, length: number): EventInput[] {
    const state = this.#state;
    const liveTime = record.timestamp === undefined ? this.#options.liveTime?.() : undefined;
    this.#heldSince ??= liveTime;
    const waitedMs = liveTime === undefined ? 0 : liveTime - (this.#heldSince ?? liveTime);
    const lacksTime = this.#layout.hasTimes && !state.clock.last && !state.isUntimed;
    if (lacksTime) state.isUntimed = state.heldLength > MAX_HELD_LENGTH || waitedMs > MAX_LIVE_WAIT_MS;
    const waits = lacksTime && !state.isUntimed && !this.#options.isPiped;
    const events = waits ? [] : this.#release();
    if (!waits) record.timestamp ??= this.clock.untimed();
    state.held.push(record);
    state.heldLength += length;
    state.flushed = undefined;
    return events;
  }

  #continue(line: string): EventInput[] {
    const state = this.#state;
    const events = state.heldLength > MAX_HELD_LENGTH && line !== '' ? this.flush() : [];
    const last = state.held.at(-1);
    if (last && state.heldLength <= MAX_HELD_LENGTH) last.lines.push(line);
    else if (state.flushed && line !== '') {
      state.held.push({ ...state.flushed, data: { ...state.flushed.data, message: line }, lines: [] });
    }
    if (state.held.length > 0) state.heldLength += line.length + 1;
    return events;
  }

  #release(): EventInput[] {
    const state = this.#state;
    const events: EventInput[] = [];
    for (const record of state.held) {
      record.timestamp ??= this.clock.untimed();
      const event = this.#eventOf(record, record.timestamp);
      if (state.heldLength <= SAFE_LENGTH / 2) events.push(event);
      else events.push(...withinSizeLimit(event));
    }
    [state.held, state.heldLength] = [[], 0];
    return events;
  }

  #eventOf({ data, lines, isMatched, stored }: LogRecord, timestamp: number): EventInput {
    const detail = lines.length > 0 && lines.join('\n').replace(/^\n+/, '').trimEnd();
    if (detail) data.detail = data.detail ? `${data.detail}\n${detail}` : detail;
    if (stored) this.#reviseLevel(data, stored.message);
    const applied = data.continued ? undefined : this.#applyRule(this.#layout.rules, data, timestamp);
    const { rule, event = { type: 'log', timestamp, data } } = applied ?? {};
    if (rule) this.#mistakes.check(rule.name, event);
    if (this.#options.onRecord) {
      const joined = this.#layout.continuation ? [] : lines.filter((line) => line !== '' && !isFrame(line));
      this.#options.onRecord({ event, rule: rule?.name, unmatchedLines: isMatched ? joined : [String(data.message)] });
    }
    return event;
  }
}
