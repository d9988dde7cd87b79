// A double holds whole numbers exactly only below 2^53, and ids such as Steam's are larger. They are kept as decimal text.

/** 2^53 has 16 digits. They are spelt out because V8 then skips ahead, where for `\d{16}` it tries every position. */
const LONG_DIGITS = new RegExp(`${'\\d'.repeat(16)}+`, 'g');
const BEFORE_VALUE = /^[\s:,[]?$/;
const AFTER_VALUE = /\s*(?:[,\]}]|$)/y;

/** Whether a value is the text of a whole number that is too large for a double. */
export function isLargeInteger(value: unknown): value is `${bigint}` {
  return typeof value === 'string' && /^-?[1-9]\d{15,}$/.test(value) && !Number.isSafeInteger(Number(value));
}

/** A number if a double holds the value exactly, and decimal text otherwise. */
export function integerToJson(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

/** The position after the string that opens at `start`. */
function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json[at] !== '"') at += json[at] === '\\' ? 2 : 1;
  return at + 1;
}

function quoteLargeIntegers(json: string): string {
  let nextString = json.indexOf('"');
  let lastStringEnd = 0;
  let [quoted, copied] = ['', 0];
  for (let run = LONG_DIGITS.exec(json); run; run = LONG_DIGITS.exec(json)) {
    const start = json[run.index - 1] === '-' ? run.index - 1 : run.index;
    const end = run.index + run[0].length;
    AFTER_VALUE.lastIndex = end;
    if (!BEFORE_VALUE.test(json.charAt(start - 1)) || !AFTER_VALUE.test(json) || !isLargeInteger(run[0])) continue;
    while (nextString !== -1 && nextString < start) {
      lastStringEnd = endOfString(json, nextString);
      nextString = json.indexOf('"', lastStringEnd);
    }
    if (start < lastStringEnd) continue;
    quoted += `${json.slice(copied, start)}"${json.slice(start, end)}"`;
    copied = end;
  }
  return quoted + json.slice(copied);
}

/** `JSON.parse` for all text from outside: a whole number that a double would round becomes a string of its digits. */
export function parseJson(json: string): unknown {
  try {
    return JSON.parse(quoteLargeIntegers(json));
  } catch {
    // Fails too, with a position and an excerpt that refer to the text as it was given.
    return JSON.parse(json);
  }
}

/** `JSON.stringify` that also takes a BigInt, and writes it as `parseJson` would read its digits. */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    // A replacer makes every value slower to write, so it is used only after a BigInt was refused.
    return JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? integerToJson(item) : item));
  }
}
