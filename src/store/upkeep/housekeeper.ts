import { firstValueFrom, Subject } from 'rxjs';
import { KiB } from '../../common/limits.js';
import { pacer } from '../read/pacer.js';
import type { Tables } from '../tables/tables.js';
import type { RawRow } from '../tables/tail.js';
import type { Sizing } from './policy.js';
import type { Retention } from './retention.js';
import { SealWorker } from './seal-worker.js';

const ROUND_INTERVAL_MS = 1000;
const FORGET_INTERVAL_MS = 3_600_000;
/** After this long with no commit, the store packs up and gives back all the room that it can. */
const QUIET_MS = 5000;
const THREAD_REST_MS = 30_000;
/** Less than this compresses poorly, and costs little where it is. */
const WORTH_SEALING_BYTES = 64 * KiB;
/** Each row costs memory and a step in every scan of the tail, however small it is. */
const MAX_RAW_ROWS = 4096;

/** Seals raw rows, enforces retention and gives disk space back, in steps short enough for recording to go on. */
export class Housekeeper {
  /** Why the last round failed, until one succeeds. */
  failure: unknown;
  readonly #tables: Tables;
  readonly #retention: Retention;
  readonly #sizing: Sizing;
  readonly #sealer = new SealWorker();
  readonly #progress = new Subject<void>();
  readonly #timer = setInterval(() => this.#onTimer(), ROUND_INTERVAL_MS).unref();
  #round: Promise<void> | undefined;
  #committedAt = performance.now();
  #sealedAt = 0;
  #forgotAt = Number.NEGATIVE_INFINITY;
  #packed = false;
  /** Rows up to this one are sealed without waiting for a full segment. */
  #urgentRow: RawRow | undefined;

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
    this.#packed = false;
    // Left to the timer, so that an import of many short fights still seals whole segments.
    if (closedArchive) this.#urgentRow = this.#tables.tail.rows.at(-1);
    if (!this.failure && this.#isSegmentFull()) void this.run();
  }

  /** Starts a round unless one is running. Never rejects: see `failure`. */
  run(): Promise<void> {
    this.#round ??= this.#work()
      .then(
        () => undefined,
        (error: unknown) => error,
      )
      .then((failure) => {
        this.failure = failure;
        this.#round = undefined;
        this.#progress.next();
      });
    return this.#round;
  }

  /** Seals all that is committed now, and brings the store within its limits. */
  async settle(): Promise<void> {
    await this.#round;
    this.#urgentRow = this.#tables.tail.rows.at(-1);
    await this.run();
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#round;
    this.#committedAt = Number.NEGATIVE_INFINITY;
    await this.run();
    await this.#sealer.rest();
  }

  #onTimer(): void {
    if (!this.#round && performance.now() - this.#sealedAt > THREAD_REST_MS) void this.#sealer.rest();
    void this.run();
  }

  get #isQuiet(): boolean {
    return performance.now() - this.#committedAt > QUIET_MS;
  }

  #isSegmentFull(): boolean {
    const { bytes, count, rows } = this.#tables.tail;
    return bytes >= this.#sizing.segmentBytes || count >= this.#sizing.segmentEvents || rows.length >= MAX_RAW_ROWS;
  }

  #shouldSeal(urgentRow: RawRow | undefined): boolean {
    const { rows, bytes } = this.#tables.tail;
    const [oldest] = rows;
    if (!oldest) return false;
    return (
      this.#isSegmentFull() ||
      (urgentRow !== undefined && rows.includes(urgentRow)) ||
      this.#tables.clock.ageMsOf(oldest.receivedAt) >= this.#sizing.segmentAgeMs ||
      (this.#isQuiet && bytes >= WORTH_SEALING_BYTES)
    );
  }

  async #work(): Promise<void> {
    const urgentRow = this.#urgentRow;
    this.#urgentRow = undefined;
    this.#tables.clock.observe();
    // Retention goes first: on a full disk, it is what makes room to seal.
    await this.#trim();
    while (this.#shouldSeal(urgentRow)) {
      await this.#seal();
      await this.#trim();
      this.failure = undefined;
      this.#progress.next();
    }
    if (this.#isQuiet && !this.#packed) {
      this.#packed = true;
      await this.#releaseSpace(0);
      this.#tables.disk.emptyLog();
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
    const { segments, parts } = await this.#sealer.seal(job);
    transact(() => {
      // Archives go first, so that a shared body counts towards their limit.
      for (const part of parts) archives.addParts(part.archiveId, part.chunks);
      for (const segment of segments) chunks.add(segment);
      return tail.removeThrough(last);
    });
    this.#sealedAt = performance.now();
  }

  async #trim(): Promise<void> {
    const pause = pacer();
    while (this.#retention.removeOne()) {
      this.#packed = false;
      await pause();
    }
    // Raw rows will soon reuse this much.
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
