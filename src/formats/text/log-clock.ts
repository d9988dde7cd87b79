import { DateTime, FixedOffsetZone, SystemZone, type Zone } from 'luxon';
import { z } from 'zod';
import { DAY_MS } from '../../common/limits.js';
import type { DecodeOptions } from '../format.js';
import { firstSince, instantsOf, zoneNamed } from '../time-zones.js';
import type { WrittenTime } from './time-format.js';

// A "wall time" is what the log's own clock showed, counted like Unix ms but in the log's zone.

const MINUTE_MS = 60_000;
/** Every zone's offset is a multiple of this. */
const ZONE_STEP_MS = 15 * MINUTE_MS;
const MAX_ZONE_DIFFERENCE_MS = 26 * 60 * MINUTE_MS;
/** How far the clocks of a game and a file system may disagree. */
const SKEW_MS = 2 * MINUTE_MS;
/** How long after its time a followed line may be read and still show its zone. */
const LIVE_DELAY_MS = 10_000;
/** A time of day that goes back by more than a change of the clocks belongs to the next day. */
const MAX_STEP_BACK_MS = 90 * MINUTE_MS;
/** A followed line without a time that comes later than this after a timed one is dated by the clock. */
const SAME_BURST_MS = 1000;
const DATE_IN_NAME = /(?<!\d)(20\d\d)[-._]?([01]\d)[-._]?([0-3]\d)/;

export const clockState = z.object({
  last: z.object({ wall: z.number(), timestamp: z.number() }).optional(),
  /** How far the log's zone has proved to be ahead of the assumed one. */
  aheadMs: z.number().default(0),
});

const dateOf = (wall: number) => new Date(wall).toISOString().slice(0, 10);

function midnightOf(year: number, month: number, day: number): number | undefined {
  const midnight = Date.UTC(year, month - 1, day);
  const isReal = month >= 1 && month <= 12 && day >= 1 && midnight < Date.UTC(year, month);
  return isReal && year >= 1970 ? midnight : undefined;
}

/** Turns a text log's times into instants. It supplies what they lack from the best evidence, and notes what it assumed. */
export class LogClock {
  readonly state: z.output<typeof clockState>;
  /** By what is missing. */
  readonly #notes = new Map<'time' | 'date' | 'zone', string>();
  readonly #options: DecodeOptions;
  readonly #zone: Zone;
  readonly #isZoneAssumed: boolean;
  /** Finding a zone's offset is slow, and many lines share a minute. */
  #minute = { wall: Number.NaN, instants: [0] };
  #lastLiveTime = -Infinity;

  /** `formatZone` is the zone that the format file states. */
  constructor(options: DecodeOptions, formatZone: string | undefined, state: z.output<typeof clockState>) {
    const zoneName = options.timeZone ?? formatZone;
    this.state = state;
    this.#options = options;
    this.#zone = zoneName === undefined ? SystemZone.instance : zoneNamed(zoneName);
    this.#isZoneAssumed = zoneName === undefined;
  }

  get notes(): string[] {
    return [...this.#notes.values()];
  }

  /** Whether the times read so far would be placed better if it were known when the log ends. */
  get needsSpan(): boolean {
    const isRecent = Math.abs(this.#writtenBy - (this.state.last?.timestamp ?? 0)) < 3 * DAY_MS;
    return isRecent && (this.#notes.has('date') || this.#notes.has('zone'));
  }

  /** Undefined for a date that does not exist. */
  read(time: WrittenTime): number | undefined {
    const liveTime = this.#options.liveTime?.();
    const wall = this.#wallOf(time, liveTime);
    if (wall === undefined) return undefined;
    const timestamp =
      time.offsetMinutes === undefined
        ? this.#localInstant(wall, time, liveTime)
        : wall - time.offsetMinutes * MINUTE_MS;
    this.state.last = { wall, timestamp };
    this.#lastLiveTime = liveTime ?? this.#lastLiveTime;
    return timestamp;
  }

  /** For a line without a time: that of the line before, or failing that, when the file was written. */
  untimed(): number {
    const liveTime = this.#options.liveTime?.();
    const { last } = this.state;
    if (last && (liveTime === undefined || liveTime - this.#lastLiveTime < SAME_BURST_MS)) return last.timestamp;
    if (liveTime === undefined && !this.#notes.has('time')) {
      const when = this.#options.modifiedAt === undefined ? 'they were read' : 'the file was last changed';
      this.#notes.set('time', `Lines without a time were given the time at which ${when}.`);
    }
    return Math.floor(this.#writtenBy);
  }

  get #writtenBy(): number {
    return this.#options.liveTime?.() ?? this.#options.modifiedAt ?? this.#options.now;
  }

  #wallAt(instant: number): number {
    return instant + this.#zone.offset(instant) * MINUTE_MS + this.state.aheadMs;
  }

  #wallOf(time: WrittenTime, liveTime: number | undefined): number | undefined {
    const { year, month, day, ms } = time;
    if (month === undefined || day === undefined) return this.#undatedWall(time, liveTime);
    const midnight = midnightOf(year ?? this.#yearOf(month, day), month, day);
    return midnight === undefined ? undefined : midnight + ms;
  }

  #yearOf(month: number, day: number): number {
    const { last } = this.state;
    // A month that is far behind the previous line's is in the next year.
    if (last) return new Date(last.wall + (6.5 - month) * 30 * DAY_MS).getUTCFullYear();
    if (this.#options.year !== undefined) return this.#options.year;
    const latest = this.#writtenBy + DAY_MS;
    let year = new Date(latest).getUTCFullYear();
    if (Date.UTC(year, month - 1, day) > latest) year--;
    this.#notes.set(
      'date',
      `The log's dates have no year, so it was taken to start in ${year}. Set the year to change that.`,
    );
    return year;
  }

  #undatedWall({ ms, isElapsed }: WrittenTime, liveTime: number | undefined): number {
    const { last } = this.state;
    if (isElapsed && liveTime !== undefined) return this.#wallAt(liveTime);
    const latestUpTo = (limit: number) => ms + DAY_MS * Math.floor((limit - ms) / DAY_MS);
    if (!last && liveTime !== undefined) this.#learnZone(ms - (this.#wallAt(liveTime) % DAY_MS));
    if (last) {
      const next = latestUpTo(last.wall - MAX_STEP_BACK_MS + DAY_MS);
      // A followed log may have been silent for days.
      return liveTime === undefined ? next : Math.max(next, latestUpTo(this.#wallAt(liveTime)));
    }
    const [, year, month, day] = DATE_IN_NAME.exec(this.#options.fileName ?? '') ?? [];
    const named = midnightOf(Number(year), Number(month), Number(day));
    const latestStart = this.#wallAt(this.#writtenBy) - (this.#options.spanMs ?? 0) + SKEW_MS;
    const wall = named === undefined ? latestUpTo(latestStart) : named + ms;
    const written = this.#options.modifiedAt === undefined ? 'the time of reading' : "the file's last change";
    const start = `${isElapsed ? 'at midnight ' : ''}on ${dateOf(wall)}`;
    const evidence = named === undefined ? written : "the file's name";
    this.#notes.set('date', `The log's times have no date, so it was taken to start ${start}, going by ${evidence}.`);
    return wall;
  }

  /** A line that was written just now and is off by a whole number of zone steps shows the log's zone. */
  #learnZone(differenceMs: number): void {
    const aheadMs = ZONE_STEP_MS * Math.round(differenceMs / ZONE_STEP_MS);
    const isZoneLike = Math.abs(differenceMs - aheadMs) < LIVE_DELAY_MS && Math.abs(aheadMs) <= MAX_ZONE_DIFFERENCE_MS;
    if (this.#isZoneAssumed && isZoneLike) this.#moveZone(aheadMs % DAY_MS);
  }

  #moveZone(aheadMs: number): void {
    if (aheadMs === 0) return;
    this.state.aheadMs += aheadMs;
    this.#notes.delete('zone');
  }

  #localInstant(wall: number, time: WrittenTime, liveTime: number | undefined): number {
    if (!this.#isZoneAssumed) return this.#instantOf(wall);
    if (time.month !== undefined) {
      const isFirst = !this.state.last;
      if (isFirst && liveTime !== undefined) this.#learnZone(this.#instantOf(wall) - liveTime);
      // No line is later than the file that holds it, so the log's zone must be further ahead.
      const excessMs = this.#instantOf(wall) + (isFirst ? (this.#options.spanMs ?? 0) : 0) - this.#writtenBy - SKEW_MS;
      if (excessMs > 0 && excessMs + this.state.aheadMs < MAX_ZONE_DIFFERENCE_MS) {
        this.#moveZone(ZONE_STEP_MS * Math.ceil(excessMs / ZONE_STEP_MS));
      }
    }
    const timestamp = this.#instantOf(wall);
    if (!this.#notes.has('zone') && !time.isElapsed) this.#noteZone(wall - timestamp);
    return timestamp;
  }

  #noteZone(offsetMs: number): void {
    const zone =
      this.state.aheadMs === 0
        ? `this machine's (${this.#zone.name})`
        : `${FixedOffsetZone.instance(offsetMs / MINUTE_MS).name}, going by when they were written`;
    this.#notes.set(
      'zone',
      `The log's times have no zone, so it was taken as ${zone}. Set the time zone to change that.`,
    );
  }

  #instantOf(wall: number): number {
    const local = wall - this.state.aheadMs;
    const intoMinuteMs = local % MINUTE_MS;
    if (local - intoMinuteMs !== this.#minute.wall) {
      const minute = DateTime.fromMillis(local - intoMinuteMs, { zone: 'utc' });
      this.#minute = { wall: local - intoMinuteMs, instants: instantsOf(minute.toObject(), this.#zone) };
    }
    const previous = this.state.last && this.state.last.timestamp - intoMinuteMs;
    return (firstSince(previous, this.#minute.instants) ?? this.#minute.wall) + intoMinuteMs;
  }
}
