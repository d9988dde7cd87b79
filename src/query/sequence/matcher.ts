import { AfterlogError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import type { RecordedEvent } from '../../events/event.js';
import type { MetStep, Outcome, Point, Shortfall, Stretch, Verdict } from './outcome.js';
import { States } from './states.js';
import type { Leg, Sequence, Step } from './steps.js';

/** What the matcher must be told, since it reads neither the store nor a clock. */
export interface MatcherOptions {
  /** The starting point. Only later events can meet a step, but earlier ones give the states. */
  origin: Point;
  /** Why an event of this step may be missing from this stretch, if one may. */
  doubtAbout(step: Step, stretch: Stretch): string | undefined;
  onOutcome(outcome: Outcome): void;
}

/** A leg that is under way: where it began, and the event time at which it is due. */
export interface Deadline {
  leg: Leg;
  from: Point;
  deadline: number;
}

/** What is known once every stored event has been given to the matcher. */
export interface Present {
  /** The range has ended, at the next mark. */
  ended: boolean;
  /** Whether the leg's events have all arrived, up to its deadline. */
  hasPassed(deadline: Deadline): boolean;
  /** Whether a value that does not meet the step has replaced this one, but is not stored yet. */
  isOutdated(step: Step, latest: RecordedEvent): boolean;
}

/** A start that is part of the way through the steps. */
interface Attempt {
  key?: string;
  leg: Leg;
  /** Where the leg began: at the event that met the step before. */
  from: Point;
  seen: number;
  trail: MetStep[];
  /** The first event that would have met the awaited step, had it come in time. */
  late?: Point;
  /** The first forbidden event of this leg. */
  violation?: Shortfall;
  /** The first absence that could not be proved. */
  unproved?: Shortfall;
  isOver?: boolean;
}

/** With more attempts than this waiting for the same events, those that are overdue are ended at once. */
const CROWD = 64;
const CLOCK_SLACK_MS = 1000;

const pointOf = ({ id, timestamp, source, imported }: RecordedEvent): Point => ({ id, timestamp, source, imported });
/** An event that is dated well before the one that it followed cannot be on the same clock. */
const clocksDisagree = (from: Point, next: Point) =>
  from.source !== undefined && next.source !== from.source && next.timestamp < from.timestamp - CLOCK_SLACK_MS;
const deadlineOf = ({ from, leg }: Attempt) => from.timestamp + leg.withinMs;

/**
 * Follows each start through the steps of a sequence, taking events in the order of their ids.
 *
 * A later timestamp does not end a deadline when it is read, because a slower source's events may come after it. Deadlines
 * end in `settle`, once all that is stored has been read, and earlier only when attempts pile up.
 */
export class Matcher {
  /** How many starts there have been. */
  starts = 0;
  /** Whether a matching event is still taken as a start. */
  takesStarts = true;
  readonly #sequence: Sequence;
  readonly #options: MatcherOptions;
  /** The open attempts of each leg, by key. The last leg comes first, so that one event meets at most one step. */
  readonly #waiting: Map<Leg, Map<string, Attempt[]>>;
  readonly #states: Map<Step, States>;
  /** The wait for the first start. */
  readonly #opening: Attempt;
  /** Forbidden events that came before any start, by key. */
  readonly #earlyViolations = new Map<string, Shortfall>();
  /** A last `state` step must hold in the present, so only `settle` can meet it. With `each`, it must have held. */
  readonly #presentState: Step | undefined;
  #openCount = 0;

  constructor(sequence: Sequence, options: MatcherOptions) {
    const { steps, legs, each, keyOf } = sequence;
    const [first] = legs;
    if (!first) throw new AfterlogError('invalid_argument', 'Give at least one step.');
    this.#sequence = sequence;
    this.#options = options;
    this.#waiting = new Map(legs.toReversed().map((leg) => [leg, new Map()]));
    this.#states = new Map(steps.filter(({ state }) => state).map((step) => [step, new States(step, keyOf)]));
    this.#opening = { leg: first, from: options.origin, seen: 0, trail: [] };
    const last = steps.at(-1);
    this.#presentState = last?.state && !each ? last : undefined;
  }

  /** The latest values that a `state` step is about. */
  latestOf(step: Step): RecordedEvent[] {
    return this.#states.get(step)?.all.map(({ latest }) => latest) ?? [];
  }

  /** Takes an event from before the starting point, in any order. */
  recall(event: RecordedEvent): void {
    for (const states of this.#states.values()) {
      states.update(event);
      this.#checkRoom(states.size, 'states');
    }
  }

  /** Call once, between `recall` and `accept`: a first `state` step that already holds is a start. */
  begin(): void {
    const { awaited } = this.#opening.leg;
    for (const { latest, metSince } of (awaited && this.#states.get(awaited)?.all) ?? []) {
      const key = this.#sequence.keyOf(latest);
      if (metSince && key !== undefined && this.takesStarts) this.#start(key, latest);
    }
  }

  accept(event: RecordedEvent): void {
    if (this.#states.size > 0) this.recall(event);
    const key = this.#sequence.keyOf(event);
    if (key === undefined) return;
    for (const [leg, byKey] of this.#waiting) {
      if (byKey.size > 0) this.#offerToLeg(leg, byKey, key, event);
    }
    if (this.takesStarts) this.#offerToOpening(key, event);
    if (this.#openCount <= LIMITS.partialMatches) return;
    this.#endWhere((attempt) => this.#expireBefore(event.timestamp, attempt));
    // Refusing below the limit keeps a nearly full matcher from sweeping at every event.
    this.#checkRoom(this.#openCount / 0.9, 'starts still undecided');
  }

  /** Decides all that can be decided in the present. */
  settle(present: Present): void {
    this.#endWhere((attempt) => {
      const { leg, from, late, violation } = attempt;
      if (leg.awaited && this.#awaitsPresentState(leg)) this.#meetPresentState(attempt, leg.awaited, present);
      if (attempt.isOver) return;
      if (violation) this.#end(attempt, 'failed', violation);
      else if (late || present.hasPassed({ leg, from, deadline: deadlineOf(attempt) })) this.#expire(attempt);
      else if (present.ended) this.#expire(attempt, 'ended');
    });
  }

  *deadlines(): Iterable<Deadline> {
    for (const attempt of this.#open()) yield { leg: attempt.leg, from: attempt.from, deadline: deadlineOf(attempt) };
  }

  get isUndecided(): boolean {
    return this.#openCount > 0 || this.#isWaitingForStart;
  }

  /** Ends every open attempt as `pending`. */
  giveUp(): void {
    this.#endWhere((attempt) => {
      const step = attempt.leg.awaited ?? attempt.leg.forbidden[0];
      this.#end(attempt, 'pending', step && this.#shortfall(attempt, step, 'waiting'));
    });
  }

  get #isWaitingForStart(): boolean {
    return this.starts === 0 && !this.#opening.isOver;
  }

  *#open(): Iterable<Attempt> {
    if (this.#isWaitingForStart) yield this.#opening;
    for (const byKey of this.#waiting.values()) for (const attempts of byKey.values()) yield* attempts;
  }

  /** Shows every open attempt to `decide`, and drops those that it ends. */
  #endWhere(decide: (attempt: Attempt) => void): void {
    if (this.#isWaitingForStart) decide(this.#opening);
    for (const [leg, byKey] of this.#waiting) {
      for (const key of byKey.keys()) this.#visit(leg, byKey, key, decide);
    }
  }

  /** Shows one key's attempts to `visit`, and keeps those that are still waiting in this leg. */
  #visit(leg: Leg, byKey: Map<string, Attempt[]>, key: string, visit: (attempt: Attempt) => void): void {
    const attempts = byKey.get(key) ?? [];
    for (const attempt of attempts) visit(attempt);
    const left = attempts.filter((attempt) => !attempt.isOver && attempt.leg === leg);
    this.#openCount -= attempts.length - left.length;
    if (left.length > 0) byKey.set(key, left);
    else byKey.delete(key);
  }

  #enqueue(attempt: Attempt): void {
    const [byKey, key] = [this.#waiting.get(attempt.leg), attempt.key ?? ''];
    if (!byKey?.get(key)?.push(attempt)) byKey?.set(key, [attempt]);
    this.#openCount++;
  }

  #checkRoom(count: number, what: string): void {
    if (count <= LIMITS.partialMatches) return;
    const message = `That makes more than the limit of ${LIMITS.partialMatches} ${what}. Narrow the steps or the range, or set withinMs.`;
    throw new AfterlogError('limit_exceeded', message);
  }

  #awaitsPresentState({ awaited }: Leg): boolean {
    return awaited !== undefined && awaited === this.#presentState;
  }

  #meets(step: Step | undefined, event: RecordedEvent): step is Step {
    if (!step) return false;
    return step.selection.matches(event) && this.#states.get(step)?.isMetBy(event) !== false;
  }

  #offerToOpening(key: string, event: RecordedEvent): void {
    const opening = this.#opening;
    if (this.#meets(opening.leg.awaited, event)) {
      this.#start(key, event);
      return;
    }
    const violation = this.#violationOf(opening, opening.leg.forbidden, event);
    if (!violation || this.#earlyViolations.has(key)) return;
    this.#earlyViolations.set(key, violation);
    this.#checkRoom(this.#earlyViolations.size, 'keys');
    if (this.#sequence.by === undefined && !this.#sequence.each) this.#end(opening, 'failed', violation);
  }

  #start(key: string, event: RecordedEvent): void {
    const { leg, from } = this.#opening;
    const attempt: Attempt = { key, leg, from, seen: 0, trail: [] };
    this.starts++;
    this.takesStarts = this.#sequence.each;
    const violation = this.#earlyViolations.get(key);
    if (violation) this.#end(attempt, 'failed', violation);
    else if (leg.awaited) this.#count(attempt, leg.awaited, event);
    if (!attempt.isOver && attempt.leg === leg) this.#enqueue(attempt);
  }

  #offerToLeg(leg: Leg, byKey: Map<string, Attempt[]>, key: string, event: RecordedEvent): void {
    const awaited = this.#meets(leg.awaited, event) ? leg.awaited : undefined;
    if (!awaited && !leg.forbidden.some(({ selection }) => selection.matches(event))) return;
    const isCrowded = (byKey.get(key)?.length ?? 0) > CROWD;
    this.#visit(leg, byKey, key, (attempt) => {
      if (awaited) this.#count(attempt, awaited, event);
      else attempt.violation ??= this.#violationOf(attempt, leg.forbidden, event);
      if (attempt.isOver || attempt.leg !== leg) return;
      // The state may have been reached before the forbidden event, which only `settle` can tell.
      if (attempt.violation && !this.#awaitsPresentState(leg)) this.#end(attempt, 'failed', attempt.violation);
      else if (isCrowded) this.#expireBefore(event.timestamp, attempt);
    });
  }

  #violationOf(attempt: Attempt, forbidden: Step[], event: RecordedEvent): Shortfall | undefined {
    const afterMs = event.timestamp - attempt.from.timestamp;
    const step = forbidden.find(({ selection, withinMs }) => afterMs <= withinMs && selection.matches(event));
    return step && { ...this.#shortfall(attempt, step, 'forbidden'), event: pointOf(event) };
  }

  /** Counts an event that matches the awaited step. */
  #count(attempt: Attempt, step: Step, event: RecordedEvent): void {
    if (step === this.#presentState) return;
    if (event.timestamp > deadlineOf(attempt)) attempt.late ??= pointOf(event);
    else if (++attempt.seen >= step.times) this.#advance(attempt, step, event);
  }

  #meetPresentState(attempt: Attempt, step: Step, present: Present): void {
    for (const { latest, metSince = latest } of this.#states.get(step)?.meeting(attempt.key ?? '') ?? []) {
      if (present.isOutdated(step, latest) || metSince.id > (attempt.violation?.event?.id ?? Infinity)) continue;
      if (metSince.timestamp > deadlineOf(attempt)) attempt.late ??= pointOf(metSince);
      else {
        this.#advance(attempt, step, latest, metSince);
        return;
      }
    }
  }

  /** Moves on to the next leg. For a state, `reachedAt` may be an earlier event than the one that shows it. */
  #advance(attempt: Attempt, step: Step, event: RecordedEvent, reachedAt = event): void {
    const { from } = attempt;
    const { legs } = this.#sequence;
    // A state that already held is met where the step before was.
    const heldAlready = step.state && (reachedAt.id <= from.id || reachedAt.timestamp < from.timestamp);
    const point = heldAlready ? from : pointOf(reachedAt);
    if (!heldAlready) this.#proveAbsences(attempt, point);
    if (clocksDisagree(from, point) && step.withinMs < Infinity) {
      attempt.unproved ??= { ...this.#shortfall(attempt, step, 'clocks'), event: point };
    }
    attempt.trail.push({ step, id: event.id, afterMs: point.timestamp - from.timestamp });

    const leg = legs[legs.indexOf(attempt.leg) + 1];
    if (!leg) {
      this.#end(attempt, attempt.unproved ? 'unknown' : 'met', attempt.unproved);
      return;
    }
    attempt.leg = leg;
    attempt.from = point;
    attempt.seen = 0;
    attempt.late = undefined;
    if (leg.awaited?.state && leg.awaited !== this.#presentState) {
      const [state] = this.#states.get(leg.awaited)?.meeting(attempt.key ?? '') ?? [];
      if (state) this.#advance(attempt, leg.awaited, state.latest, state.metSince);
    }
    if (!attempt.isOver && attempt.leg === leg) this.#enqueue(attempt);
  }

  #proveAbsences(attempt: Attempt, until?: Point): void {
    for (const step of attempt.leg.forbidden) attempt.unproved ??= this.#doubt(attempt, step, until);
  }

  #doubt(attempt: Attempt, step: Step, until?: Point): Shortfall | undefined {
    const shortfall = this.#shortfall(attempt, step, 'unproved', until);
    shortfall.doubt = this.#options.doubtAbout(step, shortfall);
    return shortfall.doubt === undefined ? undefined : shortfall;
  }

  #expireBefore(time: number, attempt: Attempt): void {
    if (attempt !== this.#opening && deadlineOf(attempt) < time) this.#expire(attempt);
  }

  /** Ends an attempt whose leg can take no more events. */
  #expire(attempt: Attempt, cause: 'missing' | 'ended' = 'missing'): void {
    const { leg, late } = attempt;
    if (leg.awaited) {
      const unproved = this.#doubt(attempt, leg.awaited);
      const failure = { ...this.#shortfall(attempt, leg.awaited, late ? 'late' : cause), event: late };
      this.#end(attempt, unproved ? 'unknown' : 'failed', unproved ?? failure);
    } else {
      this.#proveAbsences(attempt);
      this.#end(attempt, attempt.unproved ? 'unknown' : 'met', attempt.unproved);
    }
  }

  #shortfall({ from, key, seen }: Attempt, step: Step, cause: Shortfall['cause'], until?: Point): Shortfall {
    const untilTime = Math.min(from.timestamp + step.withinMs, until?.timestamp ?? Infinity);
    return { step, cause, seen, from, key, untilId: until?.id ?? Infinity, untilTime };
  }

  #end(attempt: Attempt, verdict: Verdict, shortfall?: Shortfall): void {
    const { key, trail } = attempt;
    attempt.isOver = true;
    if (attempt === this.#opening) this.takesStarts = false;
    let tookMs = trail.length === 1 ? (trail[0]?.afterMs ?? 0) : 0;
    for (let index = 1; index < trail.length; index++) tookMs += trail[index]?.afterMs ?? 0;
    this.#options.onOutcome({ verdict, key, trail, tookMs, shortfall });
  }
}
