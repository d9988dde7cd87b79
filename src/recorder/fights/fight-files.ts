import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FightSummary } from '../../combat/summary.js';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { remove, replaceFile } from '../../common/files.js';
import type { Dependencies } from '../dependencies.js';
import { type ExportOptions, exportFight } from './export.js';
import type { Fights } from './fights.js';

/** The same limit as DalamudMCP's. Without one, an agent could fill the disk. */
const FILES_KEPT = 10;
const EXPORT_NAME = /^combat-[0-9a-f]{32}(-anonymous)?\.(ndjson|log)$/;

/** Writes fights to files, in one folder of the data directory. */
export class FightFiles {
  readonly #folder: string;
  readonly #fights: Fights;

  constructor({ configuration }: Dependencies, fights: Fights) {
    this.#folder = join(configuration.dataDirectory, 'exports');
    this.#fights = fights;
  }

  async export(summary: FightSummary, options: ExportOptions, signal?: AbortSignal) {
    const { eventCount, buffers } = exportFight(summary, await this.#fights.events(summary.id, {}, signal), options);
    const name = `combat-${summary.id}${options.anonymise ? '-anonymous' : ''}.${options.raw ? 'log' : 'ndjson'}`;
    const path = join(this.#folder, name);
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await replaceFile(path, (partial) => writeFile(partial, buffers, { mode: 0o600 }));
      const { size } = await stat(path);
      await this.#removeOldest(path);
      return { path, eventCount, bytes: size };
    } catch (error) {
      throw new AfterlogError('storage_failed', `Cannot write ${path}: ${messageOf(error)}.`);
    }
  }

  async #removeOldest(newest: string): Promise<void> {
    const paths = (await readdir(this.#folder))
      .filter((name) => EXPORT_NAME.test(name))
      .map((name) => join(this.#folder, name));
    const others = paths.filter((path) => path !== newest);
    // Another export may be removing the same files.
    const files = await Promise.all(
      others.map(async (path) => ({ path, at: (await stat(path).catch(() => undefined))?.mtimeMs ?? 0 })),
    );
    const surplus = files.sort((a, b) => b.at - a.at).slice(FILES_KEPT - 1);
    // Windows refuses to remove a file that another program has open. A later export tries it again.
    await Promise.allSettled(surplus.map(({ path }) => remove(path)));
  }
}
