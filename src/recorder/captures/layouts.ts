import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { codeOf, messageOf } from '../../common/errors.js';
import { MiB } from '../../common/limits.js';
import { packagePath } from '../../common/package.js';
import type { Configuration } from '../../config/configuration.js';
import { jsonText } from '../../packets/json-file.js';
import { LayoutCatalog, type LayoutSource, layoutSource } from '../../packets/layout-catalog.js';
import { checkLayoutSize } from '../../packets/layout-file.js';

const SHIPPED_FOLDER = packagePath('schemas/packets');

/** The layouts that Afterlog ships and those in the user's folder, as they are on disk at each call. */
export class Layouts {
  readonly #configuration: Configuration;
  /** Keyed by path, size and modification time. */
  readonly #cache = new LRUCache<string, LayoutSource>({ maxSize: 16 * MiB });

  constructor(configuration: Configuration) {
    this.#configuration = configuration;
  }

  get folder(): string {
    return this.#configuration.resolvePath(this.#configuration.settings.packets.layoutsFolder);
  }

  /** A file that cannot be read is listed in the catalog's errors, and the others still load. */
  async catalog(inline?: string): Promise<LayoutCatalog> {
    const errors: string[] = [];
    const shipped = await this.#readFolder(SHIPPED_FOLDER, errors);
    const own = await this.#readFolder(this.folder, errors);
    return new LayoutCatalog([shipped, own, inline ? [layoutSource('inline', inline)] : []], errors);
  }

  async #readFolder(folder: string, errors: string[]): Promise<LayoutSource[]> {
    const names = await readdir(folder).catch((error) => {
      if (codeOf(error) !== 'ENOENT') errors.push(messageOf(error));
      return [];
    });
    // Notepad adds this ending, and Explorer hides it.
    const misnamed = names.filter((name) => /\.json\.txt$/i.test(name));
    errors.push(...misnamed.map((name) => `${name}: only .json files are read, so take .txt off its name`));
    const sources: LayoutSource[] = [];
    for (const name of names.filter((name) => /^[^.].*\.json$/i.test(name)).sort()) {
      try {
        sources.push(await this.#readFile(join(folder, name), name));
      } catch (error) {
        errors.push(`${name}: ${messageOf(error)}`);
      }
    }
    return sources;
  }

  async #readFile(path: string, name: string): Promise<LayoutSource> {
    const { size, mtimeMs, ctimeMs } = await stat(path);
    checkLayoutSize(size);
    const stamp = `${path} ${size} ${mtimeMs} ${ctimeMs}`;
    const source = this.#cache.get(stamp) ?? layoutSource(name, jsonText(await readFile(path)));
    this.#cache.set(stamp, source, { size });
    return source;
  }
}
