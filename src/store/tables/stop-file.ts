import { readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { dirname, join } from 'node:path';
import { removeSync } from '../../common/files.js';

export const STOP_FILE = 'afterlog.stopped';

/**
 * What happened to a database since it was last open. A `crash` of the process alone loses no commit, but a `powerCut`
 * can, and a `copy` lacks whatever its original stored later. Without a stop file it is `unknown`.
 */
export type LastStop = 'clean' | 'crash' | 'powerCut' | 'copy' | 'unknown';

/**
 * A file beside the database that shows whether it can have been rolled back. It is empty while ids are being given out.
 * A clean stop fills it with facts about the files that no copy shares, because only the system sets them.
 */
export class StopFile {
  readonly lastStop: LastStop;
  readonly #path: string;
  readonly #databasePath: string;
  #isEmptied = false;

  /** Create this once the database is locked. `hadWal` says whether a write-ahead log existed before it was opened. */
  constructor(databasePath: string, hadWal: boolean) {
    this.#path = join(dirname(databasePath), STOP_FILE);
    this.#databasePath = databasePath;
    this.lastStop = this.#read(hadWal);
  }

  /** Flushed at once, because it must outlast any commit that a power cut drops. */
  markRunning(): void {
    if (!this.#isEmptied) writeFileSync(this.#path, '', { flag: 'w+', mode: 0o600, flush: true });
    this.#isEmptied = true;
  }

  /** Call this after the last write to the database, while it is still locked. */
  markStopped(): void {
    // A new file each time, because Windows keeps the time of change when it copies over a file.
    removeSync(this.#path);
    writeFileSync(this.#path, '', { mode: 0o600 });
    writeFileSync(this.#path, this.#fingerprint());
  }

  #read(hadWal: boolean): LastStop {
    const stats = statSync(this.#path, { throwIfNoEntry: false });
    if (!stats) return 'unknown';
    if (stats.size > 0) return readFileSync(this.#path, 'utf8') === this.#fingerprint() ? 'clean' : 'copy';
    const bootedAt = Date.now() - uptime() * 1000;
    return stats.mtimeMs > bootedAt && hadWal ? 'crash' : 'powerCut';
  }

  #fingerprint(): string {
    const database = statSync(this.#databasePath, { bigint: true });
    const own = statSync(this.#path, { bigint: true });
    return `${database.ino} ${database.ctimeNs} ${own.ino} ${realpathSync(this.#path)}\n`;
  }
}
