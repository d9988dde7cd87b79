import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { AfterlogError, codeOf, messageOf } from '../common/errors.js';
import { KiB } from '../common/limits.js';
import { packagePath } from '../common/package.js';
import { utf8Text } from '../common/text.js';
import { FormatDetector } from '../formats/detect.js';
import type { LineFormat } from '../formats/format.js';
import { LINE_FORMATS, STREAM_FORMATS } from '../formats/formats.js';
import { defineFormat } from '../formats/text/defined-format.js';
import { MAX_FORMAT_FILE_BYTES } from '../formats/text/format-file.js';

/** In the order in which they are tried. */
const SHIPPED = ['dalamud', 'unreal', 'bepinex', 'minecraft', 'source', 'unity', 'clef', 'json', 'logfmt', 'text'];
/** For text that no format recognises. */
const FALLBACKS = ['json', 'logfmt', 'text'];
const DRAFT = 'draft';
const COMMENT = /^[ \t]*(?:\/[/*]|#)/m;

let shipped: LineFormat[] | undefined;
/** By name and text. It holds faults too, since finding one may take as long as a slow pattern is allowed. */
const compiled = new LRUCache<string, LineFormat | string>({ max: 200 });

function loadShipped(name: string): LineFormat {
  const format = defineFormat(name, JSON.parse(readFileSync(packagePath(`schemas/formats/${name}.json`), 'utf8')));
  return { ...format, isShipped: true, accepts: FALLBACKS.includes(name) ? format.accepts : undefined };
}

function checkSize(bytes: number): void {
  if (bytes > MAX_FORMAT_FILE_BYTES)
    throw new Error(`it is larger than the limit of ${MAX_FORMAT_FILE_BYTES / KiB} KiB`);
}

function compile(name: string, text: string): LineFormat {
  checkSize(text.length);
  const key = `${name}\n${text}`;
  try {
    if (!compiled.has(key)) compiled.set(key, { ...defineFormat(name, JSON.parse(text)), accepts: undefined });
  } catch (error) {
    const hint = COMMENT.test(text)
      ? 'JSON has no comments: take them out, or use "description"'
      : 'In JSON, write each backslash of a pattern twice';
    compiled.set(key, error instanceof SyntaxError ? `it is not JSON (${error.message}). ${hint}` : messageOf(error));
  }
  const result = compiled.get(key);
  if (typeof result === 'object') return result;
  throw new Error(result);
}

function loadOwn(folder: string, fileName: string): LineFormat {
  // Notepad adds this ending, and Explorer hides it.
  if (/\.txt$/i.test(fileName)) throw new Error('only .json files are read, so take .txt off its name');
  const name = fileName.slice(0, -'.json'.length).toLowerCase();
  const isTaken = [...LINE_FORMATS, ...STREAM_FORMATS].some((format) => format.name === name);
  if (isTaken || [...FALLBACKS, DRAFT].includes(name))
    throw new Error('a built-in format has this name, so rename the file');
  const stats = statSync(join(folder, fileName));
  if (!stats.isFile()) throw new Error('it is not a file');
  checkSize(stats.size);
  const text = utf8Text(readFileSync(join(folder, fileName)));
  if (text === undefined) throw new Error('it is not UTF-8 text, so save it in that encoding');
  return compile(name, text);
}

const asSentence = (fault: unknown) => messageOf(fault).replace(/\.?$/, '.');

function loadDraft(text: string): LineFormat {
  try {
    return compile(DRAFT, text);
  } catch (error) {
    throw new AfterlogError('invalid_argument', `The format cannot be used: ${asSentence(error)}`);
  }
}

/**
 * The shipped formats and those in the data directory, as they are on disk now. `chosen` is the name of one, or the JSON
 * text of a draft.
 */
export function loadFormats(dataDirectory: string, chosen?: string): FormatDetector {
  const folder = join(dataDirectory, 'formats');
  const own: LineFormat[] = [];
  const problems: string[] = [];
  let fileNames: string[] = [];
  try {
    fileNames = readdirSync(folder).filter((name) => /^[^.].*\.json(\.txt)?$/i.test(name));
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') problems.push(`The formats folder cannot be read: ${asSentence(error)}`);
  }
  for (const fileName of fileNames.sort()) {
    try {
      own.push(loadOwn(folder, fileName));
    } catch (error) {
      problems.push(`The format file ${fileName} is not used: ${asSentence(error)}`);
    }
  }
  shipped ??= SHIPPED.map(loadShipped);
  const formats = [...own, ...shipped.filter(({ name }) => !own.some((format) => format.name === name))];
  const isDraft = chosen !== undefined && (chosen.includes('{') || COMMENT.test(chosen));
  return new FormatDetector({ formats, problems }, isDraft ? loadDraft(chosen) : chosen);
}
