// The first and fastest step of grouping. It sees every message, so it reads each character once and allocates nothing.

/** Stands in a shape's text for a word whose digits differ between its messages. */
export const VARIED = '\uFFFF';

/** The rest of a longer message is not read. */
const MAX_LENGTH = 1000;
const [OTHER, LETTER, DIGIT] = [0, 1, 2];
const CLASS_OF_CODE = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/\d/.test(character)) return DIGIT;
  return /[a-z]/i.test(character) ? LETTER : OTHER;
});
const WORD = /[a-z\d]+/gi;

interface Shape<Value> {
  /** A second hash, which together with the first makes a collision too rare to matter. */
  check: number;
  first: string;
  /** The hash of each word with a digit in the first message, and whether a later message had another there. */
  numbers: number[];
  varied: boolean[];
  value: Value;
  /** Another shape with the same first hash. */
  next: Shape<Value> | undefined;
}

const mix = (hash: number, value: number, multiplier: number) => Math.imul(hash ^ (hash >>> 15) ^ value, multiplier);

/** Cuts between words. The copy lets go of the whole message, which a slice would keep in memory. */
function shortened(message: string): string {
  const space = message.lastIndexOf(' ', MAX_LENGTH);
  return structuredClone(message.slice(0, space > 0 ? space : MAX_LENGTH).toWellFormed());
}

/** Keeps a value for each shape: the messages that are the same but for their words with digits. */
export class Shapes<Value> {
  size = 0;
  readonly #byHash = new Map<number, Shape<Value>>();
  readonly #numbers = new Int32Array(MAX_LENGTH);

  /** Messages with different seeds never share a shape. `create` makes the value of a new one. */
  valueFor(message: string, seed: number, create: () => Value): Value {
    const text = message.length > MAX_LENGTH ? shortened(message) : message;
    const numbers = this.#numbers;
    let count = 0;
    let hash = seed;
    let check = seed;
    let word = 0;
    let classes = OTHER;
    for (let index = 0; index <= text.length; index++) {
      const code = index < text.length ? text.charCodeAt(index) : 0;
      const codeClass = code < 128 ? (CLASS_OF_CODE[code] ?? OTHER) : OTHER;
      if (codeClass !== OTHER) {
        word = (Math.imul(word, 0x01000193) + code) | 0;
        classes |= codeClass;
        continue;
      }
      if (classes & DIGIT) {
        numbers[count++] = word;
        word = 1;
      }
      hash = (mix(hash, word, 0x2c1b3c6d) + code) | 0;
      check = (mix(check, word, 0x297a2d39) - code) | 0;
      word = 0;
      classes = OTHER;
    }

    // A key of 30 bits is a small integer to V8, which finds those fastest.
    const key = hash >> 2;
    let shape = this.#byHash.get(key);
    while (shape && shape.check !== check) shape = shape.next;
    if (!shape) return this.#add(key, check, text, count, create());
    for (let nth = 0; nth < count; nth++) if (numbers[nth] !== shape.numbers[nth]) shape.varied[nth] = true;
    return shape.value;
  }

  /** Gives each shape's text, with `VARIED` where its messages differ, and forgets them all. */
  *drain(): Iterable<[text: string, value: Value]> {
    for (const head of this.#byHash.values()) {
      for (let shape: Shape<Value> | undefined = head; shape; shape = shape.next) {
        const { first, varied, value } = shape;
        let nth = 0;
        const mask = (word: string) => (/\d/.test(word) && varied[nth++] ? VARIED : word);
        yield [varied.includes(true) ? first.replace(WORD, mask) : first, value];
      }
    }
    this.#byHash.clear();
    this.size = 0;
  }

  #add(key: number, check: number, first: string, count: number, value: Value): Value {
    const numbers = Array.from(this.#numbers.subarray(0, count));
    const varied = numbers.map(() => false);
    this.#byHash.set(key, { check, first, numbers, varied, value, next: this.#byHash.get(key) });
    this.size++;
    return value;
  }
}
