import { setTimeout } from 'node:timers/promises';
import { AfterlogError } from '../../common/errors.js';
import type { RecordedEvent } from '../../events/event.js';
import { type Selection, select } from '../../query/filter.js';
import { type Deadline, Matcher } from '../../query/sequence/matcher.js';
import type { Point, Stretch } from '../../query/sequence/outcome.js';
import { anyOf, type Sequence, type Step } from '../../query/sequence/steps.js';
import { Tally } from '../../query/sequence/tally.js';
import { stateKey } from '../../query/state.js';
import type { Cursor, EventLog } from '../log/event-log.js';
import { findMark, MARKS, nextMark } from '../log/marks.js';
import type { Status } from '../status.js';
import { BlindSpots } from './blind-spots.js';
import { SourceClocks } from './source-clocks.js';
import { type Start, startingPoint } from './starting-point.js';

export interface ExpectationRequest extends Cursor, Start {
  sequence: Sequence;
  includeImported?: boolean;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** With `each`, every pass looks at all open starts, so a busy source must not cause a pass for each commit. */
const EACH_PASS_MS = 25;
const SHORTEST_SLEEP_MS = 10;
const EXIT = 'process_exit';
const EXITS = select({ types: [EXIT] });

/** One call of `events_expect`: it feeds the log to a matcher, and waits for more until there is a verdict. */
export class Expectation {
  readonly tally = new Tally();
  readonly origin: Point;
  readonly matcher: Matcher;
  /** The newest event that has been considered. */
  readId: number;
  /** The mark that ended the range, if one has. */
  end: RecordedEvent | undefined;
  skippedImported = 0;
  isStopping = false;
  /** The latest timestamp among the events that arrived during the call, less the time of their arrival. */
  aheadMs = 0;
  readonly #log: EventLog;
  readonly #status: Status;
  readonly #request: ExpectationRequest;
  readonly #wanted: Selection;
  readonly #blindSpots: BlindSpots;
  readonly #clocks: SourceClocks;
  #markId: number | undefined;
  /** Whether the program that `afterlog run` started under the mark has exited, so that no more is to come. */
  #hasExited = false;

  static async run(log: EventLog, status: Status, request: ExpectationRequest): Promise<Expectation> {
    const timeoutAt = performance.now() + request.timeoutMs;
    await log.check(request);
    const expectation = new Expectation(log, status, request, await startingPoint(log, request));
    await expectation.#run(timeoutAt);
    return expectation;
  }

  private constructor(log: EventLog, status: Status, request: ExpectationRequest, origin: Point) {
    const { sequence, mark } = request;
    const { absent, withinMs } = sequence.steps.at(-1) ?? {};
    if (absent && sequence.legs.at(-1)?.withinMs === Infinity && mark === undefined) {
      const which = withinMs === Infinity ? 'An absent last step' : 'Each absent step at the end';
      throw new AfterlogError('invalid_argument', `${which} needs withinMs, to say how long the event must stay away.`);
    }
    this.#log = log;
    this.#status = status;
    this.#request = request;
    this.origin = origin;
    this.readId = origin.id;
    this.#wanted = anyOf(sequence.steps.map((step) => (step.state ? step.scope : step.selection)));
    this.#blindSpots = new BlindSpots(log, sequence, origin, request.since);
    this.#clocks = new SourceClocks(log, origin.id);
    this.matcher = new Matcher(sequence, {
      origin,
      doubtAbout: (step, stretch) => this.#blindSpots.doubtAbout(step, this.#withinRange(stretch)),
      onOutcome: (outcome) => this.tally.add(outcome),
    });
  }

  /** Whether events of the range that a step might have matched have been removed. */
  get historyLost(): boolean {
    return this.#request.sequence.steps.some((step) => this.#blindSpots.lostThrough(step) > 0);
  }

  /** Why starts may be missing from the range, if any may. */
  get doubtAboutStarts(): string | undefined {
    const step = this.#request.sequence.legs[0]?.awaited;
    const range = this.#withinRange({ from: this.origin, untilId: Infinity, untilTime: Infinity });
    return step && this.#blindSpots.doubtAbout(step, range);
  }

  /** Whether an event is left out for having been imported. */
  skips({ imported, source }: RecordedEvent): boolean {
    const { includeImported, sequence } = this.#request;
    return (
      imported === true && !includeImported && !sequence.steps.some(({ filter }) => filter.sources?.includes(source))
    );
  }

  async #run(timeoutAt: number): Promise<void> {
    const { sequence, signal } = this.#request;
    await this.#recallStates();
    this.matcher.begin();
    for (let isFirstPass = true; ; isFirstPass = false) {
      const headId = this.#log.lastId;
      const deadlines = await this.#pass(headId, isFirstPass);
      // If there are stored starts, they are the range. If there are none, it is all that come before the timeout.
      if (isFirstPass && this.matcher.starts > 0) this.matcher.takesStarts = false;
      const isListening = this.matcher.takesStarts && !this.end && !this.#hasExited;
      if (!this.matcher.isUndecided && !isListening) return;
      if (this.isStopping || performance.now() >= timeoutAt) return this.matcher.giveUp();
      await this.#sleep(headId, deadlines, timeoutAt - performance.now());
      if (sequence.each && !signal?.aborted) await setTimeout(EACH_PASS_MS);
    }
  }

  /** Gives the matcher the values that states had at the starting point. */
  async #recallStates(): Promise<void> {
    const { sequence, since, signal } = this.#request;
    const scopes = sequence.steps.filter(({ state }) => state).map(({ scope }) => scope);
    if (scopes.length === 0) return;
    const beforeId = since === undefined ? this.origin.id + 1 : undefined;
    // A program's states end with it, or an earlier run's values would meet this run's steps.
    const exitIds = new Map<string, number>();
    await this.#log.scan(EXITS, { beforeId, fields: [], signal }, (event) => {
      if (!this.#isInRange(event)) exitIds.set(event.source, event.id);
      return true;
    });
    await this.#log.scan(anyOf(scopes), { beforeId, signal }, (event) => {
      const isOver = event.id < (exitIds.get(event.source) ?? 0);
      if (!this.#isInRange(event) && !this.skips(event) && !isOver) this.matcher.recall(event);
      return true;
    });
  }

  #isInRange({ id, timestamp }: RecordedEvent): boolean {
    return id > this.origin.id && timestamp >= (this.#request.since ?? -Infinity);
  }

  #withinRange(stretch: Stretch): Stretch {
    if (!this.end) return stretch;
    const { id, timestamp } = this.end;
    return { ...stretch, untilId: Math.min(stretch.untilId, id), untilTime: Math.min(stretch.untilTime, timestamp) };
  }

  /** Reads on to `headId` and decides what can be decided. Returns the deadlines that are still open. */
  async #pass(headId: number, isFirstPass: boolean): Promise<Deadline[]> {
    const { sequence, mark, signal } = this.#request;
    // Taken together with `headId`: what arrives while this pass reads belongs to the next.
    const [now, held] = [Date.now(), this.#log.held()];
    const statuses = this.#status.sources();
    if (mark !== undefined) {
      const next = await nextMark(this.#log, this.#markId ?? (await findMark(this.#log, mark)).mark.id);
      this.#markId = next && next.id > headId ? next.id - 1 : headId;
      if (next && next.id <= headId) this.end = next;
      const exits = select({ types: [EXIT], sources: [mark] });
      await this.#log.scan(exits, { afterId: this.readId, beforeId: headId + 1, fields: [] }, () => {
        this.#hasExited = true;
        return false;
      });
    }
    await this.#blindSpots.read(headId, held, statuses, this.#status.collection.throttleMs, signal);

    const range = { afterId: this.readId, beforeId: this.end?.id ?? headId + 1 };
    const stepFields = sequence.steps.map(({ selection }) => selection.fields);
    const fields = stepFields.every(Boolean)
      ? [...stepFields.flatMap((keys) => keys ?? []), ...sequence.keyFields]
      : undefined;
    this.readId = Math.max(this.readId, range.beforeId - 1);
    await this.#log.scan(this.#wanted, { ...range, fields, signal }, (event) => {
      if (this.skips(event)) this.skippedImported++;
      else if (this.#isInRange(event)) this.matcher.accept(event);
      if (!isFirstPass) this.aheadMs = Math.max(this.aheadMs, event.timestamp - now);
      return sequence.each || this.matcher.isUndecided;
    });

    const timed = () => [...this.matcher.deadlines()].filter(({ deadline }) => Number.isFinite(deadline));
    await this.#clocks.read(timed(), statuses, headId, signal);
    const heldFor = ({ scope }: Step) => (this.end ? [] : held.filter((event) => scope.matches(event)));
    const isHeldBack = ({ leg, deadline }: Deadline) =>
      (leg.awaited ? [leg.awaited] : leg.forbidden).some((step) =>
        heldFor(step).some(({ timestamp }) => timestamp - this.#status.collection.throttleMs <= deadline),
      );
    this.matcher.settle({
      ended: this.end !== undefined || this.#hasExited,
      hasPassed: (deadline) => this.#clocks.hasPassed(deadline, now) && !(held.length > 0 && isHeldBack(deadline)),
      isOutdated: (step, latest) =>
        heldFor(step).some((event) => stateKey(event) === stateKey(latest) && !step.selection.matches(event)),
    });
    return timed();
  }

  /** Parks until an event that matters is stored, or a deadline or the timeout is reached. */
  async #sleep(headId: number, deadlines: Deadline[], leftMs: number): Promise<void> {
    const { mark, signal } = this.#request;
    const wakers = [this.#wanted, ...(mark === undefined ? [] : [MARKS, EXITS])];
    let earliest: Deadline | undefined;
    let passesAt = Infinity;
    for (const deadline of deadlines) {
      if (!earliest || deadline.deadline < earliest.deadline) earliest = deadline;
      passesAt = Math.min(passesAt, this.#clocks.passesAt(deadline));
    }
    if (earliest) wakers.push(...this.#clocks.passedBy(earliest));
    const sleepMs = Math.min(leftMs, Math.max(SHORTEST_SLEEP_MS, passesAt - Date.now()));
    this.isStopping = (await this.#log.untilMatch(anyOf(wakers), headId, Math.ceil(sleepMs), signal)) === 'stopping';
  }
}
