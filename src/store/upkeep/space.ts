import type { Database } from 'better-sqlite3';
import { sumOf } from '../../common/collections.js';
import { type ArchiveCategory, SPLITTER_STATE } from '../../events/commit/commit.js';
import { ARCHIVE_CATEGORIES, type ArchiveTable, type ArchiveUsage } from '../tables/archive-table.js';
import type { Disk } from '../tables/database.js';
import type { Tail } from '../tables/tail.js';

/** The compressed chunks of the log, or of one category of archives. */
interface Bodies {
  count: number;
  bytes: number;
}

interface Measurement {
  /** A category's real size, divided by the estimate from its rows. */
  scale: Map<ArchiveCategory, number>;
  splitterBytes: number;
  /** The tables of sources, gaps and the audit, and all state but the splitters'. */
  nameBytes: number;
}

/** A measurement reads every table but `bodies`, so it is repeated only when this share of the file has changed. */
const STALE_AFTER = 1 / 64;
const NO_BODIES: Bodies = { count: 0, bytes: 0 };

const share = (amount: number, part: number, whole: number) => (whole > 0 ? (amount * part) / whole : 0);

/** Divides the pages in use between the log, the fights and the captures, so that each counts towards one limit. */
export class Space {
  readonly #sql;
  readonly #disk: Disk;
  readonly #tail: Tail;
  readonly #archives: ArchiveTable;
  #measurement: Measurement | undefined;
  #sealedBytes = 0;
  #changedBytes = 0;

  constructor(db: Database, disk: Disk, tail: Tail, archives: ArchiveTable) {
    this.#disk = disk;
    this.#tail = tail;
    this.#archives = archives;
    const number = <Arguments extends unknown[]>(sql: string) => db.prepare<Arguments, number>(sql).pluck();
    this.#sql = {
      trees: db.prepare<[], { name: string; owner: string }>(
        "SELECT name, tbl_name AS owner FROM sqlite_schema WHERE rootpage > 0 AND name != 'bodies'",
      ),
      treeBytes: number<[string]>('SELECT pgsize FROM dbstat WHERE name = ? AND aggregate = TRUE'),
      logBodies: db.prepare<[], Bodies & { sharedBytes: number }>(`SELECT count(*) AS count, total(bytes) AS bytes,
        total(bytes) FILTER (WHERE body_id IN body_shares) AS sharedBytes FROM chunks`),
      archiveBodies: db.prepare<[string], Bodies & { archives: number; summaryBytes: number }>(`SELECT
        total((SELECT count(*) FROM archive_parts WHERE archive_id = id)) AS count, total(bytes) AS bytes,
        count(*) AS archives, total(summary_bytes) AS summaryBytes FROM archives WHERE category = ?`),
      stateShare: number<[string]>(`SELECT total(bytes) FILTER (WHERE space = ?) / max(1, total(bytes))
        FROM (SELECT space, octet_length(space) + octet_length(key) + octet_length(value) AS bytes FROM state)`),
    };
  }

  /** With indexes and unused parts of pages. The fights' bytes include `splitterBytes`. */
  usage(category: ArchiveCategory): ArchiveUsage {
    const { scale, splitterBytes } = this.measured();
    const { count, diskBytes } = this.#archives.estimate(category);
    const stateBytes = category === 'encounters' ? splitterBytes : 0;
    return { count, diskBytes: Math.round(diskBytes * (scale.get(category) ?? 1) + stateBytes) };
  }

  /** The pages in use, less raw rows and archives, which are limited separately. */
  get logBytes(): number {
    const archiveBytes = sumOf(ARCHIVE_CATEGORIES, (category) => this.usage(category).diskBytes);
    return this.#disk.usedBytes - this.#tail.diskBytes - archiveBytes;
  }

  measured(): Measurement {
    const sealedBytes = this.#disk.usedBytes - this.#tail.diskBytes;
    this.#changedBytes += Math.abs(sealedBytes - this.#sealedBytes);
    this.#sealedBytes = sealedBytes;
    if (!this.#measurement || this.#changedBytes > sealedBytes * STALE_AFTER) {
      this.#measurement = this.#measure();
      this.#changedBytes = 0;
    }
    return this.#measurement;
  }

  #measure(): Measurement {
    const { pageBytes, usedBytes } = this.#disk;
    const trees = this.#sql.trees
      .all()
      .map(({ name, owner }) => ({ owner, bytes: this.#sql.treeBytes.get(name) ?? 0 }));
    // An empty table or index takes one page, which is the log's to pay for.
    const grownBytes = (...owners: string[]) =>
      sumOf(trees, ({ owner, bytes }) => (owners.includes(owner) ? bytes - pageBytes : 0));
    const log = this.#sql.logBodies.get() ?? { ...NO_BODIES, sharedBytes: 0 };
    const categories = ARCHIVE_CATEGORIES.map((category) => ({
      category,
      ...(this.#sql.archiveBodies.get(category) ?? { ...NO_BODIES, archives: 0, summaryBytes: 0 }),
    }));

    // All chunks share the pages of `bodies`. Only a body's first part, half a page on average, is in a page with others
    // and can leave some of it unused.
    const inSharedPages = ({ count, bytes }: Bodies) => Math.min(bytes, (count * pageBytes) / 2);
    const bodyBytes = sumOf([log, ...categories], ({ bytes }) => bytes) - log.sharedBytes;
    const unusedBytes = Math.max(0, usedBytes - sumOf(trees, ({ bytes }) => bytes) - bodyBytes);
    const rowsOf = ({ count, archives }: (typeof categories)[number]) => count + archives;
    const summaryBytes = sumOf(categories, (own) => own.summaryBytes);
    const rowBytes = Math.max(0, grownBytes('archives', 'archive_parts', 'body_shares') - summaryBytes);

    const scale = new Map<ArchiveCategory, number>();
    for (const own of categories.filter(({ archives }) => archives > 0)) {
      const overheadBytes =
        share(rowBytes, rowsOf(own), sumOf(categories, rowsOf)) +
        share(unusedBytes, inSharedPages(own), sumOf([log, ...categories], inSharedPages));
      const realBytes = own.bytes + own.summaryBytes + overheadBytes;
      scale.set(own.category, realBytes / this.#archives.estimate(own.category).diskBytes);
    }
    const splitterBytes = grownBytes('state') * (this.#sql.stateShare.get(SPLITTER_STATE.name) ?? 0);
    return { scale, splitterBytes, nameBytes: grownBytes('state', 'sources', 'gaps', 'audit') - splitterBytes };
  }
}
