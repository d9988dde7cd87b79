import { Percentiles } from '../percentiles.js';
import type { Outcome, Verdict } from './outcome.js';

/** More than the largest result can list. */
const OUTCOMES_KEPT = 20_000;

const startOf = ({ trail, shortfall }: Outcome) => trail[0]?.id ?? shortfall?.event?.id ?? 0;

/** Adds up the outcomes of a call's starts. */
export class Tally {
  readonly counts: Record<Verdict, number> = { met: 0, failed: 0, pending: 0, unknown: 0 };
  /** The time taken by each start that was met. */
  readonly timesMs = new Percentiles();
  /** Whether one event met a step for several starts. */
  sharesEvents = false;
  #lastMetId: number | undefined;
  readonly #outcomes: Record<Verdict, Outcome[]> = { met: [], failed: [], pending: [], unknown: [] };

  /** One failure decides. An unproved start comes next, because waiting longer cannot mend it. */
  get verdict(): Verdict {
    return (['failed', 'unknown', 'pending'] as const).find((verdict) => this.counts[verdict] > 0) ?? 'met';
  }

  add(outcome: Outcome): void {
    const { verdict } = outcome;
    const count = ++this.counts[verdict];
    if (verdict === 'met') {
      const last = outcome.trail.at(-1);
      this.timesMs.add(outcome.tookMs);
      this.sharesEvents ||= last?.step.state === false && last.id === this.#lastMetId;
      this.#lastMetId = last?.id;
    }
    if (verdict === 'met' && count > 1) return;
    // Starts are not decided in the order in which they came.
    if (this.#outcomes[verdict].push(outcome) > 2 * OUTCOMES_KEPT) this.first(verdict).splice(OUTCOMES_KEPT);
  }

  /** The earliest starts with this verdict. Of those that were met, only one is kept. */
  first(verdict: Verdict): Outcome[] {
    return this.#outcomes[verdict].sort((a, b) => startOf(a) - startOf(b));
  }
}
