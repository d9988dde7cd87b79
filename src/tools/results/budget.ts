import { KiB } from '../../common/limits.js';
import { isData } from '../../events/event.js';

const MAX_ROWS_TRIED_AT_ONCE = 500;
/** Longer than any id of ours or of a game's. */
const SHORT_TEXT_LENGTH = 64;

export const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? '');

/** Takes rows until they pass `maxBytes`, so that rows which cannot be shown are never computed. */
export function firstRowsToFill<Row>(rows: Iterable<Row>, maxBytes: number): Row[] {
  const taken: Row[] = [];
  let bytes = 0;
  for (const row of rows) {
    taken.push(row);
    bytes += jsonBytes(row);
    if (bytes > maxBytes) break;
  }
  return taken;
}

export function firstRowsWithin<Row>(rows: Row[], maxBytes: number): Row[] {
  let bytes = 0;
  const overflowsAt = rows.findIndex((row) => {
    bytes += jsonBytes(row) + 1;
    return bytes > maxBytes;
  });
  return overflowsAt === -1 ? rows : rows.slice(0, overflowsAt);
}

/** `shortened` is set on a row that was cut to fit, and says how to read the whole row. */
export type MaybeShortened<Row> = Row & { shortened?: string };

/** Measures results that contain `rows`. Each row is serialised at most once, and not at all if its size is known. */
function measurer(rows: object[], knownSizes: ReadonlyMap<unknown, number> | undefined) {
  const sizes = new Map<unknown, number | undefined>(rows.map((row) => [row, knownSizes?.get(row)]));
  const rowBytes = (row: unknown) => {
    const bytes = sizes.get(row) ?? jsonBytes(row);
    sizes.set(row, bytes);
    return bytes;
  };
  const resultBytes = (result: object) => {
    let total = 0;
    const skeleton = JSON.stringify(result, (_, value: unknown) => {
      if (!sizes.has(value)) return value;
      // A one-byte placeholder takes the row's place.
      total += rowBytes(value) - 1;
      return 0;
    });
    return total + Buffer.byteLength(skeleton);
  };
  return { rowBytes, resultBytes };
}

/** Cuts the strings inside a value to `length`, and its lists and objects in proportion. */
export function clip(value: unknown, length: number): unknown {
  if (typeof value === 'string') return value.length > length ? `${value.slice(0, length).toWellFormed()}…` : value;
  const items = Math.ceil(length / 8);
  if (Array.isArray(value)) {
    const kept = value.slice(0, items).map((item) => clip(item, length));
    return value.length > items ? [...kept, '…'] : kept;
  }
  if (!isData(value)) return value;
  const entries = Object.entries(value).slice(0, items);
  return Object.fromEntries(entries.map(([key, item]) => [clip(key, length), clip(item, length)]));
}

/** Clips a row's values but spares its ids, which are needed to fetch the whole row. */
function clipRow<Row extends object>(row: Row, length: number): Row {
  const lengthOf = (key: string, value: unknown) =>
    typeof value === 'string' && /^id$|Id$/.test(key) ? Math.max(length, SHORT_TEXT_LENGTH) : length;
  const entries = Object.entries(row).map(([key, value]) => [key, clip(value, lengthOf(key, value))]);
  return { ...row, ...Object.fromEntries(entries) };
}

/** Cuts the long strings and lists inside a row until it fits, keeps its top-level keys, and sets `shortened`. */
function shorten<Row extends object>(row: Row, fits: (row: Row) => boolean, remedy: (bytes: number) => string): Row {
  const bytes = jsonBytes(row);
  const shortened = `cut from ${bytes} bytes; ${remedy(bytes)}`;
  for (let length = 2 ** 16; ; length /= 2) {
    const candidate = { ...clipRow(row, length), shortened };
    if (fits(candidate)) return candidate;
    // The rest of the result may fill the page by itself. Keep the row whole if cutting would not make it smaller.
    if (length <= 8) return jsonBytes(candidate) < bytes ? candidate : row;
  }
}

/**
 * Builds the result with as many rows as fit in `maxBytes`. It always has a row if there is one, shortened if need be,
 * so that a cursor moves on. `reply` is called again with fewer rows until they fit, so it must have no side effects.
 */
export function fit<Row extends object, Result extends object>(
  rows: Row[],
  maxBytes: number,
  reply: (rows: Row[]) => Result,
  remedy: (row: Row, bytes: number) => string = () => 'raise maxBytes to read it whole',
  knownSizes?: ReadonlyMap<object, number>,
): Result {
  const { rowBytes, resultBytes } = measurer(rows, knownSizes);
  const whole = rows.length <= MAX_ROWS_TRIED_AT_ONCE ? reply(rows) : undefined;
  if (whole && resultBytes(whole) <= maxBytes) return whole;
  const sizes: number[] = [];
  for (let total = 0; sizes.length < rows.length && total <= maxBytes; total += sizes.at(-1) ?? 0) {
    sizes.push(rowBytes(rows[sizes.length]) + 1);
  }
  for (;;) {
    const result = reply(rows.slice(0, sizes.length));
    let excess = resultBytes(result) - maxBytes;
    const [first] = rows;
    if (excess <= 0 || !first) return result;
    if (sizes.length === 1) {
      const fits = (row: Row) => jsonBytes(reply([row])) <= maxBytes;
      return reply([shorten(first, fits, (bytes) => remedy(first, bytes))]);
    }
    while (excess > 0 && sizes.length > 1) excess -= sizes.pop() ?? 0;
  }
}

/** Keys are dropped to make at most this much room for a row. A larger row is shortened instead. */
const ROOM_FOR_A_ROW_BYTES = 2 * KiB;

export type WithDroppedKeys<Result, Key extends string> = Omit<Result, Key> &
  Partial<Pick<Result, Key & keyof Result>> & { leftOut?: string[] };

function without(result: object, keys: string[]): object {
  const entries = Object.entries(result).filter(([, value]) => value !== undefined);
  const leftOut = entries.map(([key]) => key).filter((key) => keys.includes(key));
  if (leftOut.length === 0) return result;
  return { leftOut, ...Object.fromEntries(entries.filter(([key]) => !leftOut.includes(key))) };
}

/**
 * Like `fit`, for a result whose other keys can fill a small page. Drops the `dispensable` keys in order until one
 * row fits, and lists them in `leftOut`.
 */
export function fitByDroppingKeys<Row extends object, Result extends object, Key extends string>(
  rows: Row[],
  maxBytes: number,
  dispensable: Key[],
  reply: (rows: Row[]) => Result,
): WithDroppedKeys<Result, Key> {
  const smallest = reply(rows.slice(0, 1));
  const roomBytes = maxBytes + Math.max(0, jsonBytes(rows[0]) - ROOM_FOR_A_ROW_BYTES);
  const dropped: string[] = [];
  for (const key of dispensable) {
    if (jsonBytes(without(smallest, dropped)) <= roomBytes) break;
    dropped.push(key);
  }
  // The compiler cannot follow keys that are removed at run time.
  return fit(rows, maxBytes, (shown) => without(reply(shown), dropped)) as WithDroppedKeys<Result, Key>;
}
