import type { Database } from 'better-sqlite3';
import { clamp } from '../../common/limits.js';

export interface AuditEntry {
  /** `owner`, `agent`, or a producer's name. */
  actor: string;
  action: string;
  /** A tool, a setting or a producer. */
  target: string;
  /** Never include an argument's value, which could be the text that was deleted. */
  detail: string;
}

export type AuditRecord = AuditEntry & { at: number; times: number };

const MIN_ENTRIES = 100;
const MAX_ENTRIES = 2000;
const TYPICAL_ENTRY_BYTES = 128;
const MAX_TEXT_LENGTH = 200;
/** A repeat within this many entries only raises `times`, so that a retry loop cannot push out other entries. */
const REPEAT_SPAN = 20;

/** A bounded log of changes, approval requests and refusals. It is local to a node, so it bypasses the journal. */
export class AuditTable {
  readonly #sql;

  constructor(db: Database, roomBytes: number) {
    const maxEntries = clamp(roomBytes / TYPICAL_ENTRY_BYTES, MIN_ENTRIES, MAX_ENTRIES);
    this.#sql = {
      repeat: db.prepare<AuditEntry & { at: number }>(`UPDATE audit SET times = times + 1, at = :at
        WHERE id > (SELECT max(id) FROM audit) - ${REPEAT_SPAN}
          AND actor = :actor AND action = :action AND target = :target AND detail = :detail`),
      add: db.prepare<AuditEntry & { at: number }>(
        'INSERT INTO audit (at, actor, action, target, detail) VALUES (:at, :actor, :action, :target, :detail)',
      ),
      trim: db.prepare(`DELETE FROM audit WHERE id <= (SELECT max(id) FROM audit) - ${maxEntries}`),
      list: db.prepare<[number], AuditRecord>(
        'SELECT at, actor, action, target, detail, times FROM audit ORDER BY at DESC, id DESC LIMIT ?',
      ),
    };
  }

  add({ actor, action, target, detail }: AuditEntry): void {
    const clip = (text: string) => text.slice(0, MAX_TEXT_LENGTH).toWellFormed();
    const entry = { at: Date.now(), actor, action, target: clip(target), detail: clip(detail) };
    if (this.#sql.repeat.run(entry).changes > 0) return;
    this.#sql.add.run(entry);
    this.#sql.trim.run();
  }

  /** Newest first. */
  list(count: number): AuditRecord[] {
    return this.#sql.list.all(count);
  }
}
