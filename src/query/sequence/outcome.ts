import type { Step } from './steps.js';

/** A place in the log, and its event time. The starting point of a call is one, and so is every event. */
export interface Point {
  id: number;
  timestamp: number;
  /** Whose clock the timestamp is from. Absent for the recorder's own. */
  source?: string;
  imported?: true;
}

/** The stretch of the log in which a step was to happen, or not to. */
export interface Stretch {
  from: Point;
  /** Infinite if only time bounds it. */
  untilId: number;
  untilTime: number;
  /** The value of `by`. Undefined before the start is known. */
  key?: string;
}

/** A step that was met, and the event that met it. */
export interface MetStep {
  step: Step;
  id: number;
  /** Event time since the step before, or since the starting point. */
  afterMs: number;
}

export type Verdict = 'met' | 'failed' | 'pending' | 'unknown';

/** Why a step is not met. */
export interface Shortfall extends Stretch {
  step: Step;
  /** `ended`: the run ended first. `unproved`: events may be missing, and `doubt` says why. */
  cause: 'forbidden' | 'late' | 'missing' | 'ended' | 'waiting' | 'unproved' | 'clocks';
  doubt?: string;
  /** The event that was forbidden, or came late. */
  event?: Point;
  /** How many of the step's `times` were seen. */
  seen: number;
}

/** What became of one start. */
export interface Outcome {
  verdict: Verdict;
  key?: string;
  trail: MetStep[];
  /** Event time from the start to the last step that was met. If there is only one, from the starting point. */
  tookMs: number;
  shortfall?: Shortfall;
}
