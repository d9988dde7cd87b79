import { DateTime, FixedOffsetZone, type Zone } from 'luxon';
import { z } from 'zod';
import { quote } from '../../common/errors.js';
import { DAY_MS } from '../../common/limits.js';
import { type DecodeOptions, malformedInput } from '../format.js';
import { firstSince, instantsOf, offsetMinutes, zoneNamed } from '../time-zones.js';

// A positive offset has no sign, so it starts after exactly three digits of the fraction.
const STAMP = /^(\d\d?)\/(\d\d?)(?:\/(\d{4}))? (\d\d?):(\d\d):([0-5]\d)\.(\d{3})([+-]?\d\d?(?:\.\d+|:\d\d)?)?$/;

export const clockState = z.object({
  /** The date and time of the previous line. */
  last: z.object({ year: z.number(), month: z.number(), timestamp: z.number() }).optional(),
  assumedYear: z.number().optional(),
  assumedUtc: z.boolean().optional(),
});

type WallTime = { month: number; day: number; hour: number; minute: number };

/** Turns the log's local times into instants, supplying the year and the zone that older clients leave out. */
export class WowClock {
  readonly #options: DecodeOptions;
  readonly #state: z.output<typeof clockState>;
  readonly #zone: Zone;
  /** Caches the current minute: finding a zone's offset is slow, and thousands of lines share a minute. */
  #minute = { key: '', startsAt: [0] };

  constructor(options: DecodeOptions, state: z.output<typeof clockState>) {
    this.#options = options;
    this.#state = state;
    this.#zone = zoneNamed(options.timeZone ?? 'UTC');
  }

  read(stamp: string): number {
    const [, month, day, statedYear, hour, minute, second, ms, offset] = STAMP.exec(stamp) ?? fail(stamp);
    const time = { month: Number(month), day: Number(day), hour: Number(hour), minute: Number(minute) };
    const year = statedYear ? Number(statedYear) : this.#yearOf(time);
    const intoMinuteMs = Number(second) * 1000 + Number(ms);
    const instants = this.#startsOfMinute(year, time, offset).map((start) => start + intoMinuteMs);
    const { last } = this.#state;
    const timestamp = firstSince(last?.timestamp, instants) ?? fail(stamp);

    if (!last && !statedYear && this.#options.year === undefined) this.#state.assumedYear = year;
    if (!offset && this.#options.timeZone === undefined) this.#state.assumedUtc = true;
    this.#state.last = { year, month: time.month, timestamp };
    return timestamp;
  }

  notes(): string[] {
    const { assumedYear, assumedUtc } = this.#state;
    return [
      assumedYear &&
        `The log's dates have no year, so it was taken to start in ${assumedYear}. Set the year to change that.`,
      assumedUtc && "The log's times have no zone, so they were taken as UTC. Set the time zone to change that.",
    ].filter((note) => typeof note === 'string');
  }

  #yearOf(time: WallTime): number {
    const { last } = this.#state;
    if (!last) return this.#options.year ?? this.#latestPastYear(time);
    const months = time.month - last.month;
    if (months <= -6) return last.year + 1;
    // A line from 31 December may be written just after the first lines of January.
    return months === 11 && time.day === 31 ? last.year - 1 : last.year;
  }

  #latestPastYear(time: WallTime): number {
    // Allow an extra day, since the log's time zone may be ahead of the assumed one.
    const latest = this.#options.now + DAY_MS;
    const thisYear = new Date(latest).getUTCFullYear();
    // Leap days can be eight years apart.
    const years = Array.from({ length: 9 }, (_, age) => thisYear - age);
    const isPast = (year: number) => DateTime.fromObject({ year, ...time }, { zone: this.#zone }).toMillis() <= latest;
    return years.find(isPast) ?? thisYear;
  }

  /** Returns the instants at which this local minute starts, earliest first, or none for an invalid date. */
  #startsOfMinute(year: number, time: WallTime, offset: string | undefined): number[] {
    const key = `${year} ${time.month} ${time.day} ${time.hour} ${time.minute} ${offset}`;
    if (key !== this.#minute.key) {
      const zone = offset ? FixedOffsetZone.instance(offsetMinutes(offset)) : this.#zone;
      this.#minute = { key, startsAt: instantsOf({ year, ...time }, zone) };
    }
    return this.#minute.startsAt;
  }
}

function fail(stamp: string): never {
  throw malformedInput(`${quote(stamp)} is not a date and time such as "7/28/2025 14:36:49.528", month first.`);
}
