import type { Database } from 'better-sqlite3';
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

function gapOf({ id, timestamp, source, data }: RecordedEvent): Gap {
  const numberAt = (key: string) => (typeof data?.[key] === 'number' ? data[key] : undefined);
  const reason = typeof data?.reason === 'string' ? data.reason.slice(0, REASON_LENGTH) : undefined;
  return { id, timestamp, source, reason, from: numberAt('from'), to: numberAt('to'), missed: numberAt('missed') };
}

export class GapTable {
  readonly #sql;

  constructor(db: Database) {
    const between = 'FROM gaps WHERE id > ? AND id <= ?';
    this.#sql = {
      add: db.prepare<[number, string]>('INSERT INTO gaps VALUES (?, ?)'),
      list: db.prepare<[number, number], string>(`SELECT gap ${between} ORDER BY id LIMIT ${GAPS_PER_PAGE}`).pluck(),
      count: db.prepare<[number, number], number>(`SELECT count(*) ${between}`).pluck(),
      remove: db.prepare<[number, number]>('DELETE FROM gaps WHERE id BETWEEN ? AND ?'),
    };
  }

  write(events: RecordedEvent[]): void {
    for (const event of events) {
      if (event.type === 'gap' && event.kind === 'recorder') this.add(gapOf(event));
    }
  }

  add(gap: Gap): void {
    this.#sql.add.run(gap.id, JSON.stringify(gap));
  }

  /** The first few gaps in a range of ids, and how many more it holds. */
  between(afterId: number, throughId: number): { gaps?: Gap[]; moreGaps?: number } {
    const gaps = this.#sql.list.all(afterId, throughId).map((gap): Gap => JSON.parse(gap));
    if (gaps.length < GAPS_PER_PAGE) return gaps.length > 0 ? { gaps } : {};
    return { gaps, moreGaps: (this.#sql.count.get(afterId, throughId) ?? 0) - gaps.length || undefined };
  }

  removeThrough(id: number): void {
    this.#sql.remove.run(0, id);
  }

  remove(id: number): void {
    this.#sql.remove.run(id, id);
  }
}
