import { getOrCreate } from '../../common/collections.js';
import { quote } from '../../common/errors.js';
import { CONTINUOUS, isContinuous } from '../../events/catalog.js';
import type { RecordedEvent } from '../../events/event.js';
import { select } from '../../query/filter.js';
import type { Point, Stretch } from '../../query/sequence/outcome.js';
import type { Sequence, Step } from '../../query/sequence/steps.js';
import type { EventLog } from '../log/event-log.js';
import { MARKS } from '../log/marks.js';
import type { SourceStatus } from '../status.js';
import { ThrottledOrder } from './throttled-order.js';

/** A time in which one source's events may be missing. `id` is that of the event that tells of it. */
interface BlindSpot {
  id: number;
  source: string;
  from: number;
  to: number;
  /** The value of `by` that the missing events had, if it is known. */
  key?: string;
  reason: string;
}

const OUTAGE_EVENTS = select({ kinds: ['recorder'], types: ['gap', 'source_down', 'source_up'] });
/** A source that went down longer ago than this, and is not a connector, is taken to be gone for good. */
const ABANDONED_MS = 3_600_000;

const NO_THROTTLE = 'throttleMs 0 in the settings file turns it off';

const numberOr = (value: unknown, fallback: number) => (typeof value === 'number' ? value : fallback);

function covers(spot: BlindSpot, { from, untilId, untilTime, key }: Stretch): boolean {
  if (spot.id <= from.id || spot.to < from.timestamp) return false;
  if (key !== undefined && spot.key !== undefined && spot.key !== key) return false;
  return spot.from < untilTime || (spot.from === untilTime && spot.id < untilId);
}

/** The lowest number up to `high` for which `isPast` holds, given that it then holds for all higher ones. */
function firstWhere(high: number, isPast: (value: number) => boolean): number {
  let [low, first] = [0, high];
  while (low < first) {
    const middle = Math.floor((low + first) / 2);
    if (isPast(middle)) first = middle;
    else low = middle + 1;
  }
  return first;
}

/** Whether a value that the throttle merged into this event might have matched the step. */
function mayHideMatch({ filter, times }: Step, event: RecordedEvent): boolean {
  const { data } = event;
  const extremes = [data?.lowest ?? data?.min, data?.highest ?? data?.max];
  const bounds = filter.where?.filter((comparison) => /^\s*(data\.)?to\s*[<>]/.test(comparison)) ?? [];
  const isOutOfReach = (bound: string) =>
    extremes.every((to) => typeof to === 'number' && !select({ where: [bound] }).matches({ ...event, data: { to } }));
  return Boolean(times > 1 || filter.where || filter.contains) && !bounds.some(isOutOfReach);
}

/** Where the log cannot prove that an event did not happen: gaps, outages, removed history and throttled values. */
export class BlindSpots {
  readonly #log: EventLog;
  readonly #sequence: Sequence;
  readonly #origin: Point;
  readonly #since: number | undefined;
  readonly #gaps: BlindSpot[] = [];
  /** When each source went down, unless it has come back. */
  readonly #downSince = new Map<string, number>();
  /** By step, in the order of their ids. */
  readonly #merged = new Map<Step, BlindSpot[]>();
  /** What is missing for the present: sources that are down, and values that the throttle holds. */
  #current = new Map<Step, BlindSpot[]>();
  #lostThrough = new Map<Step, number>();
  readonly #order: ThrottledOrder;
  #readId = 0;

  constructor(log: EventLog, sequence: Sequence, origin: Point, since: number | undefined) {
    this.#log = log;
    this.#sequence = sequence;
    this.#origin = origin;
    this.#since = since;
    this.#order = new ThrottledOrder(sequence.steps);
  }

  /** Reads on to the event `headId`. A gap is stored after the time it covers, so this goes ahead of the matcher. */
  async read(
    headId: number,
    held: RecordedEvent[],
    statuses: SourceStatus[],
    throttleMs: number,
    signal?: AbortSignal,
  ): Promise<void> {
    const range = { afterId: this.#readId, beforeId: headId + 1, signal };
    this.#readId = headId;
    const connectors = statuses.filter(({ via }) => via !== 'push' && via !== 'import');
    const outageEvents: RecordedEvent[] = [];
    await this.#log.scan(OUTAGE_EVENTS, range, (event) => outageEvents.push(event) > 0);
    for (const event of outageEvents) await this.#takeOutageEvent(event, connectors);

    if (throttleMs > 0)
      await this.#order.read(this.#log, { ...range, afterId: Math.max(range.afterId, this.#origin.id) });
    this.#lostThrough = new Map();
    this.#current = new Map();
    for (const step of this.#sequence.steps) {
      const spotOf = (event: RecordedEvent) => this.#throttled(event, throttleMs);
      const hiding = held.filter(
        (event) => step.scope.matches(event) && (step.selection.matches(event) || this.#hidesValues(step, event)),
      );
      this.#current.set(step, [...this.#outages(step, connectors), ...hiding.map(spotOf)]);
      const merged = getOrCreate(this.#merged, step, () => []);
      const afterId = Math.max(range.afterId, this.#origin.id);
      const types = CONTINUOUS.filter((type) => step.scope.admits({ kind: 'state', type }));
      if (types.length === 0) continue;
      await this.#log.scan(select({ types }), { ...range, afterId }, (event) => {
        if (step.scope.matches(event) && this.#hidesValues(step, event)) merged.push(spotOf(event));
        return true;
      });
    }
  }

  /** Why an event of the step may be missing from the stretch, if one may. */
  doubtAbout(step: Step, stretch: Stretch): string | undefined {
    const { from } = stretch;
    if (this.lostThrough(step) > from.id) return 'events of that time have been removed';
    // An imported log is not made incomplete by a live source.
    const sources = step.filter.sources ?? (from.imported && [from.source]);
    const applies = (spot: BlindSpot) => covers(spot, stretch) && (!sources || sources.includes(spot.source));
    const spot = this.#gaps.find(applies) ?? this.#current.get(step)?.find(applies);
    const isOfOthers = spot?.key === undefined && !step.filter.sources && spot?.source !== from.source;
    if (spot) return isOfOthers ? `${spot.reason}; a step that names its sources ignores the others` : spot.reason;
    if (this.#order.isDoubtful(step, stretch)) return `the throttle changed the order of events; ${NO_THROTTLE}`;

    const merged = this.#merged.get(step) ?? [];
    const first = firstWhere(merged.length, (index) => (merged[index]?.id ?? 0) > from.id);
    for (let index = first, next = merged[index]; next; next = merged[++index]) {
      if (applies(next)) return next.reason;
      // Merged values are stored in about the order of their times.
      if (next.from > stretch.untilTime + (next.to - next.from)) break;
    }
    return undefined;
  }

  /** The id of the newest removed event of the step's types, or 0 if none of the range has been removed. */
  lostThrough(step: Step): number {
    return getOrCreate(this.#lostThrough, step, () => {
      const isKept = (afterId: number) => !this.#log.lost(step.selection, afterId);
      const isSinceKept = this.#since !== undefined && !this.#log.lost(select({ ...step.filter, since: this.#since }));
      return isSinceKept || isKept(this.#origin.id) ? 0 : firstWhere(this.#readId, isKept);
    });
  }

  #hidesValues(step: Step, event: RecordedEvent): boolean {
    return isContinuous(event) && event.data?.coalesced !== undefined && mayHideMatch(step, event);
  }

  #throttled(event: RecordedEvent, throttleMs: number): BlindSpot {
    const { id, source, type, timestamp } = event;
    const reason = `the throttle merged values of ${type}; ${NO_THROTTLE}`;
    return { id, source, from: timestamp - throttleMs, to: timestamp, key: this.#sequence.keyOf(event), reason };
  }

  #outages({ filter }: Step, connectors: SourceStatus[]): BlindSpot[] {
    const down = new Map<string, number>();
    for (const [source, since] of this.#downSince) {
      if (since > this.#origin.timestamp - ABANDONED_MS || filter.sources?.includes(source)) down.set(source, since);
    }
    for (const { name, connected } of connectors) {
      if (connected === false) down.set(name, this.#downSince.get(name) ?? -Infinity);
    }
    return [...down].map(([source, from]) => {
      return { id: Infinity, source, from, to: Infinity, reason: `the source ${quote(source)} is down` };
    });
  }

  async #takeOutageEvent(event: RecordedEvent, connectors: SourceStatus[]): Promise<void> {
    const { id, source, type, timestamp, data } = event;
    const downSince = this.#downSince.get(source);
    if (type === 'source_down') this.#downSince.set(source, downSince ?? timestamp);
    if (type === 'source_up') this.#downSince.delete(source);
    if (id <= this.#origin.id) return;
    const reason = `the source ${quote(source)} has a gap (event ${id})`;
    if (type === 'gap') {
      const from = typeof data?.from === 'number' ? data.from : await this.#timeBefore(event);
      this.#gaps.push({ id, source, from, to: Math.max(from, numberOr(data?.to, timestamp)), reason });
    }
    // A connector either catches up after an outage or stores a gap. Other sources promise neither.
    if (type === 'source_up' && downSince !== undefined && !connectors.some(({ name }) => name === source)) {
      this.#gaps.push({ id, source, from: downSince, to: timestamp, reason });
    }
  }

  /** A gap that does not say when it began may reach back to its source's last event, or else the last mark. */
  async #timeBefore({ id, source }: RecordedEvent): Promise<number> {
    let time = -Infinity;
    const range = { afterId: this.#origin.id, beforeId: id, order: 'newest', fields: [] } as const;
    await this.#log.scan(select({ sources: [source] }), range, ({ kind, timestamp }) => {
      if (kind !== 'recorder') time = timestamp;
      return kind === 'recorder';
    });
    if (time > -Infinity) return time;
    await this.#log.scan(MARKS, range, ({ timestamp }) => {
      time = timestamp;
      return false;
    });
    return time;
  }
}
