import { AfterlogError, messageOf } from '../common/errors.js';
import { KiB, LIMITS, MiB } from '../common/limits.js';
import type { DecodedEvents, LineFormat, StreamFormat } from './format.js';
import { countNotUtf8, notUtf8Notes } from './not-text.js';

const HEAD_BYTES = 64 * KiB;
/** An array of objects, or an object that is spread over several lines. */
const DOCUMENT_START = /^\s*(?:\[\s*(?:\{\s*["}]|\]\s*$)|\{[ \t\r]*\n\s*")/;
const TOO_LARGE = `A JSON object is larger than the limit of ${LIMITS.requestBytes / MiB} MiB.`;

/** Cuts JSON into the items of its top-level arrays and its top-level objects, without holding the whole of it. */
class ValueSplitter {
  /** The part of the current value that came in earlier pieces. */
  unfinished = '';
  inArray = false;
  #depth = 0;
  #inString = false;
  #escaped = false;

  push(text: string): string[] {
    const values: string[] = [];
    let start = 0;
    const cut = (end: number, next: number) => {
      const value = (this.unfinished + text.slice(start, end)).trim();
      // JSON has no line break inside a string, so this only drops indentation.
      if (value) values.push(value.replace(/[\r\n]\s*/g, ''));
      [this.unfinished, start] = ['', next];
    };
    for (let at = 0; at < text.length; at++) {
      const character = text[at];
      if (this.#inString) {
        this.#inString = this.#escaped || character !== '"';
        this.#escaped = !this.#escaped && character === '\\';
      } else if (character === '"') this.#inString = true;
      else if (this.#depth === 0 && (character === ',' || character === (this.inArray ? ']' : '['))) {
        if (character !== ',') this.inArray = !this.inArray;
        cut(at, at + 1);
      } else if (character === '{' || character === '[') this.#depth++;
      else if ((character === '}' || character === ']') && this.#depth > 0 && --this.#depth === 0) cut(at + 1, at + 1);
    }
    this.unfinished += text.slice(start);
    if (this.unfinished.length > LIMITS.requestBytes) throw new AfterlogError('limit_exceeded', TOO_LARGE);
    return values;
  }
}

/** The first object of a JSON document, or as much of it as the head holds. Undefined for content made of lines. */
export function firstJsonValue(head: Buffer): string | undefined {
  const text = head.toString('utf8', 0, HEAD_BYTES);
  const isOneLongLine = head.length > LIMITS.lineBytes && !head.subarray(0, LIMITS.lineBytes).includes('\n');
  if (!DOCUMENT_START.test(text) && !(isOneLongLine && /^\s*\{\s*"resource/.test(text))) return undefined;
  const splitter = new ValueSplitter();
  return splitter.push(text)[0] ?? splitter.unfinished;
}

/** Reads a JSON document as if each of its objects were a line of the given format. */
export function jsonDocument(format: LineFormat): StreamFormat {
  return {
    name: format.name,
    mayHide: format.mayHide,
    ruleNames: format.ruleNames,
    recognises: (head) => firstJsonValue(head) !== undefined,
    async *decode(bytes, options) {
      const decoder = format.createDecoder(options);
      const splitter = new ValueSplitter();
      let [count, notUtf8] = [0, 0];
      for await (const piece of bytes) {
        const batch: Required<Pick<DecodedEvents, 'events' | 'problems'>> = { events: [], problems: [] };
        // As Latin-1, a character that two pieces share needs no care.
        for (const latin1 of splitter.push(piece.toString('latin1'))) {
          const value = Buffer.from(latin1, 'latin1');
          const text = value.toString().trim();
          if (text === '') continue;
          notUtf8 += countNotUtf8(value);
          const position = `object ${++count}`;
          try {
            for (const event of decoder.decode(text)) batch.events.push(event);
            for (const message of decoder.takeProblems?.() ?? []) batch.problems.push({ position, message });
          } catch (error) {
            batch.problems.push({ position, message: messageOf(error) });
          }
        }
        yield batch;
      }
      const isCutShort = splitter.inArray || splitter.unfinished.trim() !== '';
      const problems = isCutShort ? [{ position: `object ${count + 1}`, message: 'The JSON is cut short here.' }] : [];
      yield {
        events: decoder.flush?.() ?? [],
        problems,
        notes: [...(decoder.notes?.() ?? []), ...notUtf8Notes(notUtf8)],
      };
    },
  };
}
