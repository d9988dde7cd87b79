// OTLP's scalars and attributes. Protobuf cannot tell a default from an absent field, so neither do these.
import { z } from 'zod';
import { maybe } from '../../common/schemas.js';
import type { Data } from '../../events/event.js';

/** A field that is null or absent reads as `blank` would. */
export const orBlank = <Schema extends z.ZodType>(schema: Schema, blank: unknown) =>
  z.preprocess((value) => value ?? blank, schema);

export const listOf = <Item extends z.ZodType>(item: Item) => orBlank(z.array(item), []);

export const text = maybe(z.string()).transform((value) => value || undefined);

export const int32 = orBlank(z.int(), 0);

export const named = (names: (string | undefined)[]) => int32.transform((number) => names[number]);

const whole = z
  .union([z.string().regex(/^-?\d{1,20}$/), z.number().refine(Number.isInteger)], 'expected an integer')
  .transform(BigInt);

/** A number where a double holds it exactly, and digits where not. */
export const int64 = whole.transform((value) => (Number.isSafeInteger(Number(value)) ? Number(value) : String(value)));

/** JSON has no NaN or infinities, so those stay strings. */
export const double = z.union(
  [z.number(), z.enum(['NaN', 'Infinity', '-Infinity']), z.string().min(1).transform(Number).pipe(z.number())],
  'expected a number',
);

/** Zero means unknown. */
export const nanoseconds = orBlank(whole, 0).transform((value) => value || undefined);

/** A time sent as a JSON number is off by up to 256 ns, which must not cost it a millisecond. */
export const toUnixMs = (time: bigint | undefined) => (time && Number((time + 500n) / 1_000_000n)) || undefined;

const bytesAs = (encoding: 'hex' | 'base64') =>
  z.instanceof(Uint8Array).transform((bytes) => Buffer.from(bytes).toString(encoding));

/** Unlike other bytes, ids are hex in JSON. All zeroes means none. */
export const id = orBlank(z.union([z.hex(), bytesAs('hex')], 'expected an id in hex'), '').transform((hex) =>
  /^0*$/.test(hex) ? undefined : hex.toLowerCase(),
);

const pairs: z.ZodType<Data> = listOf(
  z.object({ key: orBlank(z.string(), ''), value: z.lazy(() => anyValue) }),
).transform((list) => Object.fromEntries(list.map(({ key, value }) => [key, value])));

export const anyValue: z.ZodType<unknown> = orBlank(
  z.object({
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
  }),
  {},
).transform((choices) => Object.values(choices).find((value) => value !== null && value !== undefined) ?? null);

export const attributes = pairs.transform((data) => (Object.keys(data).length > 0 ? data : undefined));

export const unlessEmpty = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);
