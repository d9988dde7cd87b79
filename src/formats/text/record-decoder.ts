import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { messageOf, quote } from '../../common/errors.js';
import { KiB, LIMITS } from '../../common/limits.js';
import type { Pattern } from '../../common/pattern.js';
import type { Data, EventInput } from '../../events/event.js';
import type { DecodeOptions, LineDecoder } from '../format.js';
import { DEFAULT_LEVEL, type LineSyntax, type ParsedLine } from './line-syntax.js';
import { clockState, LogClock } from './log-clock.js';
import type { Rule } from './rules.js';
import type { TimeReader } from './time-format.js';

/** A format file, compiled. */
export interface RecordLayout {
  parse: LineSyntax;
  /** Undefined if every line that `parse` refuses continues the record before it. */
  continuation: Pattern[] | undefined;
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
  #unmatchedRecords = 0;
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

  decode(written: string): EventInput[] {
    const line = withoutColours(written);
    const state = this.#state;
    const last = state.held.at(-1) ?? state.flushed;
    if (line === '') return this.#continue(line);
    const { continuation, parse } = this.#layout;
    if (last && continuation?.some((pattern) => this.#guarded(() => pattern.exec(line)))) return this.#continue(line);
    const parsed = this.#guarded(() => parse(line));
    if (!parsed && !continuation && last?.isMatched) return this.#continue(line);

    if (!parsed)
      this.#faults.set(
        'layout',
        `Lines not in this format were stored as plain messages: ${++this.#unmatchedRecords}.`,
      );
    const data = parsed?.data ?? { level: DEFAULT_LEVEL, message: line };
    const record = { data, timestamp: parsed && this.#timeOf(parsed), lines: [], isMatched: parsed !== undefined };
    if (this.#options.keepRaw) record.data = { ...data, raw: written };
    return this.#start(record, line.length);
  }

  hasPending(): boolean {
    return this.#state.held.length > 0;
  }

  flush(): EventInput[] {
    const last = this.#state.held.at(-1);
    const events = this.#release();
    if (!last) return events;
    const { level, logger } = last.data;
    this.#state.flushed = { ...last, data: { level, logger, continued: true }, lines: [] };
    return events;
  }

  save(): Data {
    return structuredClone(this.#state);
  }

  notes(): string[] {
    return [...this.clock.notes, ...this.faults];
  }

  /** A pattern that takes too long counts as not matching, so that the line is still stored. */
  #guarded<Result>(match: () => Result): Result | undefined {
    try {
      return match();
    } catch (error) {
      this.#faults.set('pattern', `Some lines were stored as plain text. ${messageOf(error)}`);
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

  #eventOf({ data, lines, isMatched }: LogRecord, timestamp: number): EventInput {
    const detail = lines.length > 0 && lines.join('\n').replace(/^\n+/, '').trimEnd();
    if (detail) data.detail = data.detail ? `${data.detail}\n${detail}` : detail;
    let event: EventInput | undefined;
    const rule = data.continued
      ? undefined
      : this.#layout.rules.find((candidate) => {
          event = this.#guarded(() => candidate.apply(data, timestamp));
          return event;
        });
    event ??= { type: 'log', timestamp, data };
    if (this.#options.onRecord) {
      const joined = this.#layout.continuation ? [] : lines.filter(Boolean);
      this.#options.onRecord({ event, rule: rule?.name, unmatchedLines: isMatched ? joined : [String(data.message)] });
    }
    return event;
  }
}
