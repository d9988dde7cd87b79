// Where in which messages the value of some events lies.
import { getOrCreate, groupBy, sumOf } from '../../common/collections.js';
import { type FieldType, varintOf } from '../fields.js';
import { NUMBER_TYPES, type NumberType } from '../framing/framing.js';
import { binomialTail, SIGNIFICANCE } from './associations.js';

const SEARCHED_BYTES = 2048;
const MAX_PLACES_PER_EVENT = 4096;
const DIVISORS = [1, 10, 100, 1000];
const INTEGERS = [1, 2, 4, 8].flatMap((width) => (width > 1 ? ['', 'be'] : ['']).map((order) => ({ width, order })));

export type Sought = { timestamp: number; value: number | string };
export type Message = { bytes: Buffer; headerLength?: number };

/** One way to write a value. `chance` is that of finding it at any one place by luck. */
type Spelling = {
  type: FieldType;
  divisor?: number;
  lengthPrefix?: NumberType;
  width: number;
  chance: number;
  find(bytes: Buffer, from: number): number;
};

/** Real bytes are mostly zeros and small numbers, so those prove less than others. */
const chanceOf = (bytes: Buffer) =>
  bytes.reduce((chance, byte) => chance * (byte === 0 || byte === 255 ? 0.7 : byte < 16 ? 1 / 32 : 1 / 256), 1);

const exactly = (type: FieldType, bytes: Buffer, divisor = 1): Spelling & { bytes: Buffer } => ({
  type,
  bytes,
  divisor: divisor === 1 ? undefined : divisor,
  width: bytes.length,
  chance: chanceOf(bytes),
  find: (message, from) => message.indexOf(bytes, from),
});

function integerSpellings(value: bigint, isSigned: boolean, divisor?: number) {
  const fixed = INTEGERS.flatMap(({ width, order }) => {
    if (BigInt[isSigned ? 'asIntN' : 'asUintN'](8 * width, value) !== value) return [];
    const bytes = Buffer.alloc(8);
    bytes.writeBigUInt64LE(BigInt.asUintN(64, value));
    const written = order ? bytes.subarray(0, width).reverse() : bytes.subarray(0, width);
    // The cast is safe: every width and order here has a type.
    return exactly(`${isSigned ? 'i' : 'u'}${8 * width}${order}` as FieldType, written, divisor);
  });
  return isSigned || value >= 2n ** 35n ? fixed : [...fixed, exactly('varint', varintOf(Number(value)), divisor)];
}

/** Text by itself, and behind each kind of length. */
function textSpellings(text: Buffer): Spelling[] {
  const prefixed = integerSpellings(BigInt(text.length), false).flatMap(({ type, bytes }) => {
    const lengthPrefix = NUMBER_TYPES.find((known) => known === type);
    return lengthPrefix ? { ...exactly('utf8', Buffer.concat([bytes, text])), lengthPrefix } : [];
  });
  return [exactly('utf8', text), ...prefixed];
}

/** An event's number may be a float that was rounded for show, so any float that rounds to it matches. */
function floatSpellings(value: number, decimals: number): Spelling[] {
  const tolerance = Math.max(decimals > 0 ? 0.51 / 10 ** decimals : 0, Math.abs(value) * 1e-7);
  return (['f32', 'f32be', 'f64', 'f64be'] as const).map((type) => {
    const width = type.startsWith('f32') ? 4 : 8;
    const read = `read${width === 4 ? 'Float' : 'Double'}${type.endsWith('be') ? 'BE' : 'LE'}` as const;
    const find = (bytes: Buffer, from: number) => {
      for (let at = from; at + width <= bytes.length; at++)
        if (Math.abs(bytes[read](at) - value) <= tolerance) return at;
      return -1;
    };
    return { type, width, chance: Math.abs(value) <= tolerance ? 1 : 1e-4, find };
  });
}

/** For each value, every way in which a game may have written it. Text may also be an id in hex, or a long number. */
function spellingsOf(values: (number | string)[]): Spelling[][] {
  const numbers = values.filter((value) => typeof value === 'number');
  const isSigned = numbers.some((number) => number < 0);
  const decimals = Math.max(0, ...numbers.map((number) => String(number).split('.')[1]?.length ?? 0));
  return values.map((value) => {
    if (typeof value === 'string') {
      const integers = [
        /^\d{1,20}$/.test(value) && value,
        /^(0x)?[\da-f]{4,16}$/i.test(value) && value.replace(/^(0x)?/i, '0x'),
      ];
      return [
        ...textSpellings(Buffer.from(value)),
        ...integers.flatMap((text) => (text ? integerSpellings(BigInt(text), false) : [])),
      ];
    }
    const divisors = DIVISORS.filter(
      (divisor) => divisor >= 10 ** Math.min(decimals, 3) && Math.abs(value) * divisor < 2 ** 63,
    );
    return [
      ...divisors.flatMap((divisor) => integerSpellings(BigInt(Math.round(value * divisor)), isSigned, divisor)),
      ...floatSpellings(value, decimals),
    ];
  });
}

type Place<Kind> = {
  kind: Kind;
  offset: number;
  afterHeader: boolean;
  spelling: Spelling;
  events: Set<number>;
  /** Something other than a zero has followed the value there. */
  isFollowed?: boolean;
};

/** Is given the messages near each event, and tells the places where the events' values were found. */
export class ValueSearch<Kind extends { key: string }> {
  readonly #events: Sought[];
  readonly #spellings: Spelling[][];
  readonly #places = new Map<string, Place<Kind>>();
  readonly #placesOfEvent: number[];
  /** For each kind, how many of its messages were near each event. */
  readonly #near = new Map<Kind, { counts: number[]; longest: number }>();

  constructor(events: Sought[]) {
    this.#events = events;
    this.#spellings = spellingsOf(events.map(({ value }) => value));
    this.#placesOfEvent = events.map(() => 0);
  }

  add(event: number, kind: Kind, message: Message): void {
    const bytes = message.bytes.subarray(0, SEARCHED_BYTES);
    const near = getOrCreate(this.#near, kind, () => ({ counts: this.#events.map(() => 0), longest: 0 }));
    near.counts[event] = (near.counts[event] ?? 0) + 1;
    near.longest = Math.max(near.longest, bytes.length);
    for (const spelling of this.#spellings[event] ?? []) {
      for (let at = spelling.find(bytes, 0); at >= 0; at = spelling.find(bytes, at + 1)) {
        const isFollowed = Boolean(message.bytes[at + spelling.width]);
        this.#found(event, { kind, offset: at, afterHeader: false, spelling, isFollowed });
        if (message.headerLength && at >= message.headerLength)
          this.#found(event, { kind, offset: at - message.headerLength, afterHeader: true, spelling, isFollowed });
      }
    }
  }

  #found(event: number, hit: Omit<Place<Kind>, 'events'>): void {
    const { kind, offset, afterHeader, spelling } = hit;
    const key = `${kind.key} ${offset} ${afterHeader} ${spelling.type} ${spelling.divisor} ${spelling.lengthPrefix}`;
    if (!this.#places.has(key)) {
      // A zero is found nearly everywhere, and must not fill the memory.
      this.#placesOfEvent[event] = (this.#placesOfEvent[event] ?? 0) + 1;
      if ((this.#placesOfEvent[event] ?? 0) > MAX_PLACES_PER_EVENT) return;
    }
    const place = getOrCreate(this.#places, key, () => ({ ...hit, events: new Set<number>() }));
    place.events.add(event);
    place.isFollowed ||= hit.isFollowed;
  }

  /** The chance of so many matches at one place by luck. A value that repeats is no new evidence. */
  #luck({ kind, spelling: { type, divisor }, events }: Place<Kind>): number {
    const counts = this.#near.get(kind)?.counts ?? [];
    const tried = [...groupBy(counts.keys(), (event) => this.#events[event]?.value).values()].flatMap((same) => {
      const [first] = same.filter((event) => counts[event]);
      if (first === undefined) return [];
      const own = this.#spellings[first]?.find((other) => other.type === type && other.divisor === divisor);
      return {
        isHit: same.some((event) => events.has(event)),
        chance: 1 - (1 - (own?.chance ?? 0)) ** (counts[first] ?? 1),
      };
    });
    const telling = tried.filter(({ chance }) => chance < 0.5);
    const chance = sumOf(telling, (each) => each.chance) / telling.length;
    return binomialTail(telling.filter(({ isHit }) => isHit).length, telling.length, Math.max(chance, 1e-12) || 1);
  }

  /** Best first. Of readings that overlap and match as often, the narrowest is given, with the others in `alsoFits`. */
  result() {
    const tries = sumOf(this.#near.values(), ({ longest }) => 4 * longest);
    const eventsNear = (kind: Kind) => this.#near.get(kind)?.counts.filter(Boolean).length ?? 0;
    const ranked = [...this.#places.values()]
      .filter((place) => place.events.size >= eventsNear(place.kind) / 4 && this.#luck(place) * tries <= SIGNIFICANCE)
      .sort((a, b) => b.events.size - a.events.size || simplicity(a) - simplicity(b));
    const kept: (Place<Kind> & { alsoFits: Reading[] })[] = [];
    for (const place of ranked) {
      const covers = (better: Place<Kind>) =>
        better.kind === place.kind &&
        (better.afterHeader === place.afterHeader
          ? overlap(better, place)
          : [...place.events].every((event) => better.events.has(event)));
      const better = kept.find(covers);
      if (!better) kept.push({ ...place, alsoFits: [] });
      else if (
        place.spelling.type !== 'utf8' &&
        better.afterHeader === place.afterHeader &&
        better.events.size === place.events.size
      )
        better.alsoFits.push(place);
    }
    return kept.map(
      ({
        kind,
        offset,
        afterHeader,
        spelling: { type, divisor, lengthPrefix, width },
        events,
        isFollowed,
        alsoFits,
      }) => ({
        kind,
        mayBeWider: width < 4 && alsoFits.some(({ spelling }) => spelling.width > width),
        row: {
          offset,
          type,
          divisor,
          lengthPrefix,
          // Text with neither runs to a zero or to the end.
          count:
            type === 'utf8' && isFollowed && !lengthPrefix
              ? Math.max(...[...events].map((event) => this.#spellings[event]?.[0]?.width ?? 0))
              : undefined,
          afterHeader: afterHeader || undefined,
          matched: events.size,
          events: this.#events.length,
          alsoFits:
            alsoFits.length > 0 ? alsoFits.map((other) => `${other.spelling.type} at ${other.offset}`) : undefined,
        },
      }),
    );
  }
}

type Reading = Pick<Place<unknown>, 'offset' | 'afterHeader' | 'spelling'>;

const overlap = (a: Reading, b: Reading) =>
  a.offset < b.offset + b.spelling.width && b.offset < a.offset + a.spelling.width;

/** Lower is simpler. Text is better told by its length than by where it happened to end. */
function simplicity({ afterHeader, spelling: { type, divisor, lengthPrefix, width } }: Reading): number {
  const ofType = type === 'utf8' ? (lengthPrefix ? NUMBER_TYPES.indexOf(lengthPrefix) : 10) : width;
  return 100 * Number(afterHeader) + 20 * Number(divisor !== undefined) + 10 * Number(type === 'varint') + ofType;
}
