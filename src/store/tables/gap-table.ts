import type { Database } from 'better-sqlite3';
import { fullestFirst, groupBy } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';

export interface Gap {
  id: number;
  timestamp: number;
  source: string;
  reason?: string;
  from?: number;
  to?: number;
  missed?: number;
}

/** Any page of results may list gaps, so their size and number are limited. */
const REASON_LENGTH = 120;
const GAPS_PER_PAGE = 5;

/** The row that stands for the gaps that were dropped to make room. No event has this id. */
const UNLISTED_ID = 0;
const UNLISTED_REASON = 'There were too many gaps to list. Read those up to this id with the filter types: ["gap"].';
const BYTES = 'octet_length(gap) + 16';

/** `firstId` and `id` are those of the first and the last gap that was dropped. */
type Unlisted = Gap & { firstId: number };

export const isGap = ({ kind, type }: RecordedEvent) => type === 'gap' && kind === 'recorder';

function gapOf({ id, timestamp, source, data }: RecordedEvent): Gap {
  const numberAt = (key: string) => (typeof data?.[key] === 'number' ? data[key] : undefined);
  const reason = typeof data?.reason === 'string' ? data.reason.slice(0, REASON_LENGTH) : undefined;
  return { id, timestamp, source, reason, from: numberAt('from'), to: numberAt('to'), missed: numberAt('missed') };
}

export class GapTable {
  readonly #sql;
  mayHaveGrown = true;

  constructor(db: Database) {
    const between = 'FROM gaps WHERE id > ? AND id <= ?';
    this.#sql = {
      add: db.prepare<[number, string]>('INSERT OR REPLACE INTO gaps VALUES (?, ?)'),
      get: db.prepare<[number], string>('SELECT gap FROM gaps WHERE id = ?').pluck(),
      bytes: db.prepare<[], number>(`SELECT total(${BYTES}) FROM gaps`).pluck(),
      sizes: db.prepare<[], Gap & { bytes: number }>(`SELECT id, gap ->> 'timestamp' AS timestamp,
        gap ->> 'source' AS source, ${BYTES} AS bytes FROM gaps WHERE id > ${UNLISTED_ID} ORDER BY id DESC`),
      list: db.prepare<[number, number], string>(`SELECT gap ${between} ORDER BY id LIMIT ${GAPS_PER_PAGE}`).pluck(),
      count: db.prepare<[number, number], number>(`SELECT count(*) ${between}`).pluck(),
      remove: db.prepare<[number, number]>('DELETE FROM gaps WHERE id BETWEEN ? AND ?'),
    };
  }

  write(events: RecordedEvent[]): void {
    for (const event of events) if (isGap(event)) this.add(gapOf(event));
  }

  add(gap: Gap): void {
    this.#sql.add.run(gap.id, JSON.stringify(gap));
    this.mayHaveGrown = true;
  }

  /** The first few gaps in a range of ids, and how many more it holds. */
  between(afterId: number, throughId: number): { gaps?: Gap[]; moreGaps?: number } {
    const gaps = this.#sql.list.all(afterId, throughId).map((gap): Gap => JSON.parse(gap));
    const more = gaps.length < GAPS_PER_PAGE ? 0 : (this.#sql.count.get(afterId, throughId) ?? 0) - gaps.length;
    const unlisted = this.#unlisted();
    if (unlisted && unlisted.id > afterId && unlisted.firstId <= throughId) {
      const { firstId: _, ...gap } = unlisted;
      gaps.push(gap);
    }
    return gaps.length > 0 ? { gaps, moreGaps: more || undefined } : {};
  }

  /** Halves the table if it has outgrown its room, at the cost of the sources with the most gaps. Their events stay. */
  trim(roomBytes: number): void {
    let bytes = this.mayHaveGrown ? (this.#sql.bytes.get() ?? 0) : 0;
    this.mayHaveGrown = false;
    if (bytes <= roomBytes) return;
    const bySource = groupBy(this.#sql.sizes.all(), ({ source }) => source).values();
    const unlisted = this.#unlisted() ?? { id: 0, timestamp: 0, source: 'afterlog', firstId: Number.MAX_SAFE_INTEGER };
    for (const gap of fullestFirst(
      bySource,
      (gap) => gap.bytes,
      (a, b) => a.id - b.id,
    )) {
      if (bytes <= roomBytes / 2) break;
      bytes -= gap.bytes;
      this.remove(gap.id);
      unlisted.firstId = Math.min(unlisted.firstId, gap.id);
      if (gap.id > unlisted.id) Object.assign(unlisted, { id: gap.id, timestamp: gap.timestamp });
    }
    this.#sql.add.run(UNLISTED_ID, JSON.stringify({ ...unlisted, reason: UNLISTED_REASON }));
  }

  #unlisted(): Unlisted | undefined {
    const json = this.#sql.get.get(UNLISTED_ID);
    return json === undefined ? undefined : JSON.parse(json);
  }

  removeThrough(id: number): void {
    const keepsUnlisted = (this.#unlisted()?.id ?? 0) > id;
    this.#sql.remove.run(keepsUnlisted ? UNLISTED_ID + 1 : UNLISTED_ID, id);
  }

  remove(id: number): void {
    this.#sql.remove.run(id, id);
  }
}
