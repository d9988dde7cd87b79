import { firstValueFrom, Subject } from 'rxjs';
import { KiB } from '../../common/limits.js';
import { pacer } from '../read/pacer.js';
import type { Tables } from '../tables/tables.js';
import type { RawRow } from '../tables/tail.js';
import type { Sizing } from './policy.js';
import type { Retention } from './retention.js';
import { sealer } from './sealer.js';

const ROUND_INTERVAL_MS = 1000;
const FORGET_INTERVAL_MS = 3_600_000;
/** After this long without a commit, the store seals what it can and returns all free pages to the system. */
const IDLE_MS = 5000;
/** Less than this compresses poorly, and costs little to keep as raw rows. */
const MIN_IDLE_SEAL_BYTES = 64 * KiB;
/** Each row costs memory and a step in every scan of the tail, however small it is. */
const MAX_RAW_ROWS = 4096;

/** Seals raw rows, enforces retention and frees disk space, in steps short enough for recording to continue. */
export class Housekeeper {
  /** Why the last round failed, until one succeeds. */
  failure: unknown;
  readonly #tables: Tables;
  readonly #retention: Retention;
  readonly #sizing: Sizing;
  readonly #progress = new Subject<void>();
  readonly #timer = setInterval(() => void this.run(), ROUND_INTERVAL_MS).unref();
  #round: Promise<void> | undefined;
  #committedAt = performance.now();
  #forgotAt = Number.NEGATIVE_INFINITY;
  #isCompacted = false;
  /** Rows up to this one are sealed without waiting for a full segment. */
  #sealThrough: RawRow | undefined;

  constructor(tables: Tables, retention: Retention, sizing: Sizing) {
    this.#tables = tables;
    this.#retention = retention;
    this.#sizing = sizing;
  }

  get isBehind(): boolean {
    return this.#tables.tail.bytes >= this.#sizing.backlogBytes;
  }

  /** Resolves when sealing has caught up, or has failed. */
  async catchUp(): Promise<void> {
    while (this.isBehind && !this.failure) {
      void this.run();
      await firstValueFrom(this.#progress);
    }
  }

  afterCommit(closedArchive: boolean): void {
    this.#committedAt = performance.now();
    this.#tables.clock.observe();
    this.#isCompacted = false;
    // The timer seals a closed archive later, so that an import of many short fights still fills whole segments.
    if (closedArchive) this.#sealThrough = this.#tables.tail.rows.at(-1);
    if (!this.failure && this.#isSegmentFull()) void this.run();
  }

  /** Starts a round unless one is running. Never rejects: see `failure`. */
  run(): Promise<void> {
    this.#round ??= this.#work()
      .catch((error: unknown) => error)
      .then((failure) => {
        this.failure = failure;
        this.#round = undefined;
        this.#progress.next();
      });
    return this.#round;
  }

  async settle(): Promise<void> {
    await this.#round;
    this.#sealThrough = this.#tables.tail.rows.at(-1);
    await this.run();
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#round;
    this.#committedAt = Number.NEGATIVE_INFINITY;
    await this.run();
  }

  get #isIdle(): boolean {
    return performance.now() - this.#committedAt > IDLE_MS;
  }

  #isSegmentFull(): boolean {
    const { bytes, count, rows } = this.#tables.tail;
    return bytes >= this.#sizing.segmentBytes || count >= this.#sizing.segmentEvents || rows.length >= MAX_RAW_ROWS;
  }

  #shouldSeal(sealThrough: RawRow | undefined): boolean {
    const { rows, bytes } = this.#tables.tail;
    const [oldest] = rows;
    if (!oldest) return false;
    return (
      this.#isSegmentFull() ||
      (sealThrough !== undefined && rows.includes(sealThrough)) ||
      this.#tables.clock.ageMsOf(oldest.receivedAt) >= this.#sizing.segmentAgeMs ||
      (this.#isIdle && bytes >= MIN_IDLE_SEAL_BYTES)
    );
  }

  async #work(): Promise<void> {
    const sealThrough = this.#sealThrough;
    this.#sealThrough = undefined;
    this.#tables.clock.observe();
    // Retention runs first, because on a full disk it frees the space that sealing needs.
    await this.#trim();
    while (this.#shouldSeal(sealThrough)) {
      await this.#seal();
      await this.#trim();
      this.failure = undefined;
      this.#progress.next();
    }
    if (this.#isIdle && !this.#isCompacted) {
      this.#isCompacted = true;
      await this.#releaseSpace(0);
      this.#tables.disk.truncateWal();
    }
    if (performance.now() - this.#forgotAt > FORGET_INTERVAL_MS) {
      this.#forgotAt = performance.now();
      this.#retention.forgetIdleNames();
    }
    this.#tables.clock.save();
  }

  async #seal(): Promise<void> {
    const { tail, chunks, archives, transact } = this.#tables;
    const { segmentBytes, segmentEvents } = this.#sizing;
    const rows = tail.oldest(segmentBytes);
    const last = rows.at(-1);
    if (!last) return;
    const job = { rows: rows.map(({ body, receivedAt }) => ({ body, receivedAt })), segmentBytes, segmentEvents };
    const holdsEvents = rows.some(({ count, archiveIds }) => count + archiveIds.length > 0);
    const { segments = [], archived = [] } = holdsEvents ? await sealer.seal(job) : {};
    transact(() => {
      // Archives are written first, so that a body shared with the log counts towards the archives' limit.
      for (const archive of archived) archives.addChunks(archive.archiveId, archive.chunks);
      for (const segment of segments) chunks.add(segment);
      return tail.removeThrough(last);
    });
  }

  async #trim(): Promise<void> {
    const pause = pacer();
    this.#retention.trimNames();
    while (this.#retention.removeNext()) {
      this.#isCompacted = false;
      await pause();
    }
    // Keep the free pages that new raw rows will soon reuse.
    await this.#releaseSpace(this.#sizing.backlogBytes + this.#sizing.segmentBytes);
  }

  async #releaseSpace(keepBytes: number): Promise<void> {
    const { disk } = this.#tables;
    const pause = pacer();
    const stepBytes = this.#sizing.segmentBytes;
    for (let excess = disk.freeBytes - keepBytes; excess > 0; excess -= stepBytes) {
      disk.release(Math.min(excess, stepBytes));
      await pause();
    }
  }
}
