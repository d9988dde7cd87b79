import { getOrCreate } from '../../common/collections.js';
import { type Data, isData, type RecordedEvent } from '../../events/event.js';
import { severityOf } from '../../events/levels.js';
import { type MessagePattern, PatternGrouper } from './grouper.js';
import { type Pair, percentile, rateChange, Sample, shiftOf } from './moved-numbers.js';
import { inTurn } from './ranking.js';

const MAX_FIELDS = 1000;
const MAX_DEPTH = 3;
/** In a shorter run, the times say more about how the events were delivered than about their rate. */
const SHORTEST_TIMED_RUN_MS = 1000;
/** Numbers that name or count things off, and so differ between any two runs. */
const IDENTIFIER = /(?:^|[._])(?:id|pid|tid|seq|sequence)$|[a-z](?:Id|ID|Seq)$/;

/** Which of a pair an event belongs to. */
export type Side = 0 | 1;

interface Field {
  type: string;
  /** For metrics and pushed values, of which each subject measures something else. */
  subject?: string | null;
  field: string;
}

export interface Distribution {
  p50: number;
  p95: number;
  max: number;
}

type Counted = { counts: Pair<number> } & ({ type: string } | { pattern: MessagePattern });
type Moved = Field & { before: Distribution; now: Distribution; estimated?: true };
export type Difference = ({ change: 'new' | 'gone' | 'changed' } & Counted) | ({ change: 'changed' } & Moved);

const severity = (row: Counted) => ('pattern' in row ? severityOf(row.pattern.level) : 0);

/** What is new, gone or changed between a baseline (side 0) and another run (side 1). */
export class RunComparison {
  readonly matched: Pair<number> = [0, 0];
  /** The sources of the events added, whose clocks say how long the runs took. */
  readonly sources = new Set<string>();
  readonly #types = new Map<string, Pair<number>>();
  /** One for both runs, so that a message has the same pattern in each. */
  readonly #messages = new PatternGrouper();
  readonly #fields = new Map<string, Field & { samples: Pair<Sample> }>();
  #hasMoreFields = false;

  add(event: RecordedEvent, side: Side): void {
    this.matched[side]++;
    this.sources.add(event.source);
    getOrCreate(this.#types, event.type, (): Pair<number> => [0, 0])[side]++;
    this.#messages.add(event, side === 0);
    if (event.data) this.#addNumbers(event, side, event.data, []);
  }

  /** False if there were too many patterns or fields to keep. */
  get isComplete(): boolean {
    return this.#messages.ungrouped === 0 && !this.#hasMoreFields;
  }

  /** Errors first, and then each sort of difference in turn, so that a cut leaves some of each. */
  differences(durationsMs: Pair<number>): Difference[] {
    const lengths: Pair<number> = areTimed(durationsMs) ? durationsMs : [1, 1];
    const types = [...this.#types].map(([type, counts]): Counted => ({ type, counts }));
    const patterns = this.#messages.patterns().map((pattern): Counted => {
      return { pattern, counts: [pattern.baselineCount, pattern.count - pattern.baselineCount] };
    });
    const lists = [types, patterns].flatMap((rows) => {
      const onlyIn = (side: Side) => rows.filter(({ counts }) => counts[1 - side] === 0);
      const changed = rows
        .map((row) => ({ row, factor: row.counts.includes(0) ? 0 : (rateChange(row.counts, lengths) ?? 0) }))
        .filter(({ factor }) => factor > 0)
        .sort((a, b) => b.factor - a.factor);
      return [
        onlyIn(1).map((row) => ({ change: 'new' as const, ...row })),
        onlyIn(0).map((row) => ({ change: 'gone' as const, ...row })),
        changed.map(({ row }) => ({ change: 'changed' as const, ...row })),
      ];
    });
    const errors = inTurn(...lists.map((rows) => rows.filter((row) => severity(row) >= severityOf('error'))));
    return [...new Set([...errors, ...inTurn<Difference>(...lists, this.#movedFields())])];
  }

  #addNumbers(event: RecordedEvent, side: Side, data: Data, parents: string[]): void {
    const { type } = event;
    const subject = event.kind === 'telemetry' || type === 'push' ? event.subject : undefined;
    for (const [key, value] of Object.entries(data)) {
      if (isData(value) && parents.length + 1 < MAX_DEPTH) this.#addNumbers(event, side, value, [...parents, key]);
      if (typeof value !== 'number') continue;
      const field = [...parents, key].join('.');
      const name = `${type}\n${subject}\n${field}`;
      if (!this.#fields.has(name) && !IDENTIFIER.test(field)) {
        if (this.#fields.size >= MAX_FIELDS) this.#hasMoreFields = true;
        else this.#fields.set(name, { type, subject, field, samples: [new Sample(), new Sample()] });
      }
      this.#fields.get(name)?.samples[side].add(value);
    }
  }

  #movedFields(): Difference[] {
    const moved = [...this.#fields.values()].flatMap(({ samples, ...field }) => {
      const sorted: Pair<Float64Array> = [samples[0].sorted(), samples[1].sorted()];
      const shift = samples.every(({ count }) => count > 0) ? shiftOf(sorted) : undefined;
      if (shift === undefined) return [];
      const of = (side: Side) => {
        return { p50: percentile(sorted[side], 50), p95: percentile(sorted[side], 95), max: samples[side].max };
      };
      const estimated = samples.every(({ isExact }) => isExact) ? undefined : true;
      return { shift, row: { change: 'changed', ...field, before: of(0), now: of(1), estimated } as const };
    });
    return moved.sort((a, b) => b.shift - a.shift).map(({ row }) => row);
  }
}

/** Whether runs are compared by their rates, or else by their counts. */
export const areTimed = (durationsMs: Pair<number>) => durationsMs.every((ms) => ms >= SHORTEST_TIMED_RUN_MS);
