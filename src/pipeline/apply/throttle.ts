import { getOrCreate, sumOf } from '../../common/collections.js';
import { isContinuous } from '../../events/catalog.js';
import { type SavedState, stateNamespace } from '../../events/commit/commit.js';
import type { Data, NewEvent } from '../../events/event.js';
import type { Draft } from './draft.js';
import type { Lane, Lanes } from './lanes.js';
import { StateSizes } from './state-sizes.js';

interface Held {
  /** The latest by event time. Of two with the same time, the later to arrive. */
  last: NewEvent;
  count: number;
  /** The `data.from` of the earliest held event, and that event's time. */
  from?: unknown;
  fromAt?: number;
  /** The lowest and highest `data.to` among the held events. */
  range?: [min: number, max: number];
}

/**
 * A throttle window, opened by a change that was stored. `start` and `end` are event time; `quietAt` is receipt time.
 */
interface Window {
  key: string;
  input: string;
  source: string;
  start: number;
  end: number;
  quietAt: number;
  held?: Held;
}

interface LaneWindows {
  windows: Map<string, Window>;
  /** The earliest end of these windows, so that most events need not check each one. */
  firstEnd: number;
}

/** `last` is the held event as it arrived; `merged` is what to store for it. */
export type Release = (merged: NewEvent, last: NewEvent, lane: Lane) => void;

/** Entries may reach the journal slightly out of the order of their receipt. */
const CLOCK_SLACK_MS = 5000;

const WINDOWS = stateNamespace<Window>('throttle');

function hold(held: Held | undefined, event: NewEvent): Held {
  const to = event.data?.to;
  let range = held?.range;
  if (typeof to === 'number') range = [Math.min(to, range?.[0] ?? to), Math.max(to, range?.[1] ?? to)];
  const { timestamp } = event;
  const last = held && held.last.timestamp > timestamp ? held.last : event;
  const { from, fromAt } =
    held && timestamp >= (held.fromAt ?? 0) ? held : { from: event.data?.from, fromAt: timestamp };
  return { last, count: (held?.count ?? 0) + 1, from, fromAt, range };
}

function merge({ last, count, from, range }: Held): NewEvent {
  if (count === 1) return last;
  const data: Data = { ...last.data };
  if (from !== undefined) data.from = from;
  if (range) {
    // An event's own `max` (such as maximum HP) is kept, and the range then uses other keys.
    data['min' in data ? 'lowest' : 'min'] = range[0];
    data['max' in data ? 'highest' : 'max'] = range[1];
  }
  data.coalesced = count;
  return { ...last, data };
}

/** The values that are held and not stored yet, as they would be stored now. */
export const heldValues = (saved: SavedState): NewEvent[] =>
  saved.list(WINDOWS).flatMap(([, { held }]) => (held ? [merge(held)] : []));

/** Thins continuous state to the first and the last change of each window. */
export class Throttle {
  readonly #byLane = new Map<Lane, LaneWindows>();
  readonly #lanes: Lanes;
  readonly #release: Release;
  readonly #sizes = new StateSizes();
  #deadline = Number.POSITIVE_INFINITY;

  constructor(saved: SavedState, lanes: Lanes, release: Release) {
    this.#lanes = lanes;
    this.#release = release;
    for (const [key, window] of saved.list(WINDOWS)) {
      this.#track(lanes.get(window.input, window.source), window);
      this.#sizes.set(key, window);
    }
  }

  get deadline(): number {
    return this.#deadline;
  }

  /**
   * Returns whether to store the event now. First releases the held values of windows that ended before its timestamp.
   */
  passes(event: NewEvent, lane: Lane, windowMs: number, draft: Draft): boolean {
    const { timestamp } = event;
    const open = this.#byLane.get(lane);
    if (open && timestamp >= open.firstEnd) this.#close(lane, draft, (window) => timestamp >= window.end);
    if (windowMs === 0 || !isContinuous(event)) return true;

    const key = JSON.stringify([lane.input, lane.source, event.type, event.subject]);
    const current = open?.windows.get(key);
    const quietAt = draft.now + windowMs;
    if (current && timestamp >= current.start) {
      current.held = hold(current.held, event);
      current.quietAt = quietAt;
      draft.set(WINDOWS, key, current);
      return false;
    }
    // The source's clock stepped back out of the window.
    if (current) this.#close(lane, draft, (window) => window === current);
    const window = {
      key,
      input: lane.input,
      source: lane.source,
      start: timestamp,
      end: timestamp + windowMs,
      quietAt,
    };
    this.#track(lane, window);
    draft.set(WINDOWS, key, window);
    return true;
  }

  /** Releases the held values of windows that have had no event for `windowMs`. */
  tick(windowMs: number, draft: Draft): void {
    // A `quietAt` more than a window ahead means that the system clock was set back.
    const isQuiet = ({ quietAt }: Window) => quietAt <= draft.now || quietAt > draft.now + windowMs + CLOCK_SLACK_MS;
    this.#closeAll(draft, (window) => isQuiet(window) && !this.#lanes.isDraining(window.input));
    this.#deadline = Number.POSITIVE_INFINITY;
    for (const { windows } of this.#byLane.values()) {
      for (const { quietAt } of windows.values()) {
        this.#deadline = Math.min(this.#deadline, quietAt > draft.now ? quietAt : draft.now + Math.max(windowMs, 50));
      }
    }
  }

  /** Releases every held value, or only those of one input. */
  flush(draft: Draft, input?: string): void {
    this.#closeAll(draft, (window) => input === undefined || window.input === input);
  }

  uses(lane: Lane): boolean {
    return this.#byLane.has(lane);
  }

  /** If the windows outgrow their room, ends those of the largest lanes early. Their held values are stored. */
  trim(draft: Draft): void {
    for (const key of draft.changedKeys(WINDOWS)) this.#sizes.set(key, draft.get(WINDOWS, key));
    if (this.#sizes.total <= draft.room.tableBytes) return;
    const largestFirst = [...this.#byLane]
      .map(([lane, { windows }]) => ({ lane, windows, bytes: sumOf(windows.keys(), (key) => this.#sizes.get(key)) }))
      .sort((a, b) => b.bytes - a.bytes || (a.lane.key < b.lane.key ? -1 : 1));
    for (const { lane, windows } of largestFirst) {
      if (this.#sizes.total <= draft.room.tableBytes) return;
      for (const key of windows.keys()) this.#sizes.set(key, undefined);
      this.#close(lane, draft, () => true);
    }
  }

  #track(lane: Lane, window: Window): void {
    const open = getOrCreate(this.#byLane, lane, () => ({ windows: new Map(), firstEnd: window.end }));
    open.windows.set(window.key, window);
    open.firstEnd = Math.min(open.firstEnd, window.end);
    this.#deadline = Math.min(this.#deadline, window.quietAt);
  }

  #closeAll(draft: Draft, isDue: (window: Window) => boolean): void {
    const lanes = [...this.#byLane.keys()].sort((a, b) => (a.key < b.key ? -1 : 1));
    for (const lane of lanes) this.#close(lane, draft, isDue);
  }

  #close(lane: Lane, draft: Draft, isDue: (window: Window) => boolean): void {
    const open = this.#byLane.get(lane);
    if (!open) return;
    const due: [key: string, held: Held][] = [];
    open.firstEnd = Number.POSITIVE_INFINITY;
    for (const window of open.windows.values()) {
      if (isDue(window)) {
        open.windows.delete(window.key);
        draft.set(WINDOWS, window.key, undefined);
        if (window.held) due.push([window.key, window.held]);
      } else open.firstEnd = Math.min(open.firstEnd, window.end);
    }
    if (open.windows.size === 0) this.#byLane.delete(lane);
    // Sorted, because the map's order differs after a restart and apply must be deterministic.
    due.sort(([keyA, a], [keyB, b]) => a.last.timestamp - b.last.timestamp || (keyA < keyB ? -1 : 1));
    for (const [, held] of due) this.#release(merge(held), held.last, lane);
  }
}
