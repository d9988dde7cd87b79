// Schemas for OTLP's scalars and attributes. As in protobuf, an absent field is the same as its default value.

import { z } from 'zod';
import { integerToJson } from '../../common/json.js';
import { maybe } from '../../common/schemas.js';
import type { Data } from '../../events/event.js';

/** Parses a null or absent field as if it were `fallback`. */
export const orElse = <Schema extends z.ZodType>(schema: Schema, fallback: unknown) =>
  z.preprocess((value) => value ?? fallback, schema);

export const listOf = <Item extends z.ZodType>(item: Item) => orElse(z.array(item), []);

export const text = maybe(z.string()).transform((value) => value || undefined);

/** Protobuf's JSON mapping allows any integer as text. */
const digits = z
  .string()
  .regex(/^-?\d{1,10}$/)
  .transform(Number);

export const int32 = orElse(z.union([z.int(), digits], 'expected an integer'), 0);

/** The last word of an enum's name, in lower case: `server` of `SPAN_KIND_SERVER`, or of only `Server`. */
export const enumName = z.string().transform((name) => name.replace(/.*_/, '').toLowerCase());

/** The specification asks for the number, but exporters have also sent names. */
export const enumOf = (names: (string | undefined)[]) =>
  z.union(
    [
      int32.transform((number) => names[number]),
      enumName
        .refine((name) => names.includes(name) || name === 'unspecified')
        .transform((name) => names.find((known) => known === name)),
    ],
    'expected the number or name of a known value',
  );

/** Version 0.44 of the JavaScript exporters sent each time as its two 32-bit halves, of which the low may be negative. */
const halves = z
  .object({ low: z.int(), high: z.int() })
  .transform(({ low, high }) => (BigInt(high) << 32n) + BigInt(low >>> 0));

const integer = z
  .union([z.string().regex(/^-?\d{1,20}$/), z.number().refine(Number.isInteger), halves], 'expected an integer')
  .transform(BigInt);

export const int64 = integer.transform(integerToJson);

/** JSON has no NaN or infinities, so those stay strings. */
export const double = z.union(
  [z.number(), z.enum(['NaN', 'Infinity', '-Infinity']), z.string().min(1).transform(Number).pipe(z.number())],
  'expected a number',
);

/** Zero means unknown. */
export const nanoseconds = orElse(integer, 0).transform((value) => value || undefined);

/** Adds 500 ns first: a time that its sender held in a double is off by up to 256 ns, and could round down a millisecond. */
export const toUnixMs = (time: bigint | undefined) => (time && Number((time + 500n) / 1_000_000n)) || undefined;

/** Java's bytes are signed. */
const byteList = z.array(z.int().min(-128).max(255));

/** Bytes from protobuf, or as JSON writes a list, a Node `Buffer` or a `Uint8Array` that nobody encoded. */
const bytesAs = (encoding: 'hex' | 'base64') =>
  z
    .union([
      z.instanceof(Uint8Array),
      byteList,
      z.object({ type: z.literal('Buffer'), data: byteList }).transform(({ data }) => data),
      z.record(z.string().regex(/^\d+$/), z.number()).transform(Object.values).pipe(byteList),
    ])
    .transform((bytes) => Buffer.from(bytes).toString(encoding));

/** Of an 8-byte or a 16-byte id, in either alphabet, with or without padding. */
const base64Id = z
  .string()
  .regex(/^(?:[\w+/-]{11}=?|[\w+/-]{22}(?:==)?)$/)
  .transform((base64) => Buffer.from(base64, 'base64').toString('hex'));

/** Unlike other bytes, ids are hex in JSON, though exporters have also sent base64 and lists. All zeroes means none. */
export const id = orElse(z.union([z.hex(), base64Id, bytesAs('hex')], 'expected an id in hex'), '').transform((hex) =>
  /^0*$/.test(hex) ? undefined : hex.toLowerCase(),
);

const pairs: z.ZodType<Data> = listOf(
  z.object({ key: orElse(z.string(), ''), value: z.lazy(() => anyValue) }),
).transform((list) => Object.fromEntries(list.map(({ key, value }) => [key, value])));

const valueChoices = z.looseObject({
  stringValue: z.string().nullish(),
  boolValue: z.boolean().nullish(),
  intValue: int64.nullish(),
  doubleValue: double.nullish(),
  bytesValue: z.union([z.string(), bytesAs('base64')]).nullish(),
  arrayValue: z
    .object({ values: listOf(z.lazy(() => anyValue)) })
    .transform(({ values }) => values)
    .nullish(),
  kvlistValue: z
    .object({ values: pairs })
    .transform(({ values }) => values)
    .nullish(),
});

/** A value that has only unknown keys is kept as it was sent, since ignoring them would turn it into null. */
export const anyValue: z.ZodType<unknown> = orElse(valueChoices, {}).transform((choices) => {
  const filled = Object.entries(choices).filter(([, value]) => value !== null && value !== undefined);
  const known = filled.find(([key]) => Object.hasOwn(valueChoices.shape, key));
  if (known) return known[1];
  return filled.length > 0 ? choices : null;
});

export const attributes = pairs.transform((data) => (Object.keys(data).length > 0 ? data : undefined));

export const unlessEmpty = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);
