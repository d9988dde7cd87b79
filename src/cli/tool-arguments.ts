import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { AfterlogError, messageOf, quote } from '../common/errors.js';
import { parseJson } from '../common/json.js';
import { utf8Text } from '../common/text.js';
import { type Data, isData } from '../events/event.js';
import { parseKeyValue } from './options.js';

/** What Windows shells make of `{"a":1}` and `'{"a":1}'`. Command Prompt also cuts it at a space. */
const LOST_ITS_QUOTES = /^'?\[?\{\s*\w+:[^"]*$/;

/** `-` is standard input. */
export async function textOf(file: string): Promise<string> {
  const text = utf8Text(await (file === '-' ? buffer(process.stdin) : readFile(file)));
  if (text !== undefined) return text;
  throw new AfterlogError('invalid_argument', `${quote(file)} is not UTF-8 text: save it in that encoding.`);
}

/** Reads JSON, or the JSON in the file after an `@`. It must be an object, or a list if `mayBeList`. */
export async function parseJsonWord(word: string, mayBeList = false): Promise<object> {
  try {
    const value: unknown = parseJson(word.startsWith('@') ? await textOf(word.slice(1)) : word);
    if (isData(value) || (mayBeList && Array.isArray(value))) return value;
    throw new Error('it is not an object');
  } catch (error) {
    if (error instanceof AfterlogError) throw error;
    const cause = LOST_ITS_QUOTES.test(word)
      ? 'the shell seems to have removed its double quotes'
      : messageOf(error).replace(/\s+/g, ' ');
    throw new AfterlogError(
      'invalid_argument',
      `Cannot read ${quote(word.replace(/^@/, ''))} (${cause}): give JSON, key=value or @file.`,
    );
  }
}

/** Values stay strings, which the tool converts to the types it needs. A key given twice makes a list. */
export async function parseArguments(words: string[]): Promise<Data> {
  const args = new Map<string, unknown>();
  for (const word of words) {
    const [key, value] = parseKeyValue(word) ?? [];
    if (key) args.set(key, args.has(key) ? [args.get(key), value].flat() : value);
    else for (const entry of Object.entries(await parseJsonWord(word))) args.set(...entry);
  }
  return Object.fromEntries(args);
}
