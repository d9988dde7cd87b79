import type { Database } from 'better-sqlite3';
import { DAY_MS } from '../../common/limits.js';

/** A stretch in which the system clock ran without a leap. */
interface Span {
  id: number;
  from: number;
  to: number;
}

/** A step up to this is taken at its word. A longer one is a leap, and counts as this much until it is believed. */
const LEAP_MS = 3_600_000;
const PROBATION_MS = DAY_MS;
/** Well under a leap, so that a crash cannot look like one. */
const SAVE_INTERVAL_MS = 600_000;
const SPANS_KEPT = 200;

const covers = ({ from, to }: Span, time: number) => time >= from - LEAP_MS && time <= to + LEAP_MS;

/**
 * Tells the age of a receipt time without trusting the system clock. A week switched off and a clock set a week ahead
 * look the same, so either is believed only once it has held through a day of running.
 */
export class Clock {
  readonly #sql;
  /** Newest first. */
  readonly #spans: Span[];
  /** Where each span ended when it was last saved. */
  readonly #saved = new WeakMap<Span, number>();

  constructor(db: Database) {
    this.#sql = {
      put: db.prepare<Span>('INSERT OR REPLACE INTO clock_spans VALUES (:id, :from, :to)'),
      prune: db.prepare<[number]>('DELETE FROM clock_spans WHERE id <= ?'),
    };
    const stored = 'SELECT id, from_time AS "from", to_time AS "to" FROM clock_spans ORDER BY id DESC';
    this.#spans = db.prepare<[], Span>(stored).all();
    for (const span of this.#spans) this.#saved.set(span, span.to);
  }

  /** Reads the system clock. Time that passes between calls counts only up to a leap. */
  observe(): number {
    const now = Date.now();
    const [current] = this.#spans;
    if (current && Math.abs(now - current.to) <= LEAP_MS) current.to = Math.max(current.to, now);
    else this.#spans.unshift({ id: (current?.id ?? 0) + 1, from: now, to: now });
    this.#spans.splice(SPANS_KEPT);
    return now;
  }

  save(): void {
    for (const span of this.#spans) {
      if (span.to - (this.#saved.get(span) ?? Number.NEGATIVE_INFINITY) < SAVE_INTERVAL_MS) continue;
      this.#sql.put.run(span);
      this.#sql.prune.run(span.id - SPANS_KEPT);
      this.#saved.set(span, span.to);
    }
  }

  /** The earliest that it can be now, by any reading of the clock in the last day of running. */
  believedNow(): number {
    let earliest = this.observe();
    for (const { span, sinceMs } of this.#backwards()) {
      if (sinceMs >= PROBATION_MS) break;
      earliest = Math.min(earliest, span.to + sinceMs);
    }
    return earliest;
  }

  ageMsOf(receivedAt: number): number {
    const now = this.believedNow();
    let witnessedMs: number | undefined;
    let notBefore = receivedAt;
    for (const { span, sinceMs } of this.#backwards()) {
      // Nothing is older than what came before it, whatever a clock that was set back said.
      if (witnessedMs !== undefined && span.to <= now) notBefore = Math.max(notBefore, span.to);
      if (covers(span, receivedAt)) witnessedMs ??= sinceMs + span.to - receivedAt;
    }
    // What was received under a clock that ran ahead still ages, by the time spent running since.
    return Math.max(witnessedMs ?? 0, now - notBefore);
  }

  /** Each span, with the time that has surely passed since it ended. */
  *#backwards(): Iterable<{ span: Span; sinceMs: number }> {
    let sinceMs = 0;
    for (const span of this.#spans) {
      yield { span, sinceMs };
      sinceMs += span.to - span.from + LEAP_MS;
    }
  }
}
