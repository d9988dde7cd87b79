import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';
import { replaceFile } from '../../common/files.js';
import { MiB } from '../../common/limits.js';
import { jsonText } from '../../packets/json-file.js';
import { checkLayoutSize } from '../../packets/layouts/layout-file.js';

/** Reads folders of JSON files that users write, as they are on disk at each call. */
export class JsonFolders<Parsed extends object> {
  readonly #parse: (fileName: string, text: string) => Parsed;
  /** Keyed by path, size and modification time. */
  readonly #cache = new LRUCache<string, Parsed>({ maxSize: 16 * MiB });

  constructor(parse: (fileName: string, text: string) => Parsed) {
    this.#parse = parse;
  }

  /** A file that cannot be read is added to `errors`, and the others still load. */
  async read(folder: string, errors: string[]): Promise<Parsed[]> {
    const names = await readdir(folder).catch((error) => {
      if (codeOf(error) !== 'ENOENT') errors.push(messageOf(error));
      return [];
    });
    // Notepad adds this ending, and Explorer hides it.
    const misnamed = names.filter((name) => /\.json\.txt$/i.test(name));
    errors.push(...misnamed.map((name) => `${name}: only .json files are read, so take .txt off its name`));
    const files: Parsed[] = [];
    for (const name of names.filter((name) => /^[^.].*\.json$/i.test(name)).sort()) {
      try {
        files.push(await this.#readFile(join(folder, name), name));
      } catch (error) {
        errors.push(`${name}: ${messageOf(error)}`);
      }
    }
    return files;
  }

  async #readFile(path: string, name: string): Promise<Parsed> {
    const { size, mtimeMs, ctimeMs, ino } = await stat(path);
    checkLayoutSize(size);
    const stamp = `${path} ${size} ${mtimeMs} ${ctimeMs} ${ino}`;
    const parsed = this.#cache.get(stamp) ?? this.#parse(name, jsonText(await readFile(path)));
    this.#cache.set(stamp, parsed, { size });
    return parsed;
  }
}

export function jsonFileText(json: object): string {
  const text = `${JSON.stringify(json, null, 2)}\n`;
  checkLayoutSize(Buffer.byteLength(text));
  return text;
}

/** Writes a file whole or not at all, and returns its path. */
export async function writeJsonFile(folder: string, fileName: string, text: string): Promise<string> {
  const path = join(folder, fileName);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await replaceFile(path, (partial) => writeFile(partial, text, { mode: 0o600, flush: true }));
    return path;
  } catch (error) {
    throw new AfterlogError('storage_failed', `Cannot write ${path}: ${messageOf(error)}.`);
  }
}
