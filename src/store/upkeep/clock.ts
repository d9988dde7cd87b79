import type { Database } from 'better-sqlite3';
import { DAY_MS } from '../../common/limits.js';

/** A period in which the system clock ran without a jump. */
interface Span {
  id: number;
  from: number;
  to: number;
}

/** A longer step between clock readings is a jump. It counts as only this long until `TRUST_AFTER_MS` has passed. */
const JUMP_MS = 3_600_000;
const TRUST_AFTER_MS = DAY_MS;
/** Much shorter than `JUMP_MS`, so that the time left unsaved by a crash does not look like a jump. */
const SAVE_INTERVAL_MS = 600_000;
const SPANS_KEPT = 200;

const covers = ({ from, to }: Span, time: number) => time >= from - JUMP_MS && time <= to + JUMP_MS;

/**
 * Measures the age of receipt times without trusting the system clock. A week of downtime looks the same as a clock set
 * a week ahead, so a jump counts in full only after a further day of running.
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

  /** Reads the system clock, and starts a new span if it has jumped since the last call. */
  observe(): number {
    const now = Date.now();
    const [current] = this.#spans;
    if (current && Math.abs(now - current.to) <= JUMP_MS) current.to = Math.max(current.to, now);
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

  /**
   * The time by which events expire. It is the clock's time, unless the clock jumped ahead in the last day of running:
   * then it is the time before the jump, plus the running time since.
   */
  trustedNow(): number {
    let earliest = this.observe();
    for (const { span, sinceMs } of this.#newestFirst()) {
      if (sinceMs >= TRUST_AFTER_MS) break;
      earliest = Math.min(earliest, span.to + sinceMs);
    }
    return earliest;
  }

  ageMsOf(receivedAt: number): number {
    const now = this.trustedNow();
    let observedAgeMs: number | undefined;
    let notBefore = receivedAt;
    for (const { span, sinceMs } of this.#newestFirst()) {
      // The event came after this earlier span ended. If its time says otherwise, the clock had been set back.
      if (observedAgeMs !== undefined && span.to <= now) notBefore = Math.max(notBefore, span.to);
      if (covers(span, receivedAt)) observedAgeMs ??= sinceMs + span.to - receivedAt;
    }
    // An event received while the clock was ahead still ages, by the running time since then.
    return Math.max(observedAgeMs ?? 0, now - notBefore);
  }

  /** Each span, newest first, with the least time that can have passed since it ended. */
  *#newestFirst(): Iterable<{ span: Span; sinceMs: number }> {
    let sinceMs = 0;
    for (const span of this.#spans) {
      yield { span, sinceMs };
      sinceMs += span.to - span.from + JUMP_MS;
    }
  }
}
