import { messageOf } from '../common/errors.js';
import type { AuditRecord } from '../store/tables/audit-table.js';
import type { Dependencies } from './dependencies.js';

type Action = 'changed' | 'asked' | 'approved' | 'refused' | 'flagged' | 'suspended' | 'resumed';

/** Who changed what, what was asked, and what was refused. */
export class Audit {
  readonly #parts: Dependencies;

  constructor(parts: Dependencies) {
    this.#parts = parts;
  }

  /** Never throws: on a full disk, a deletion that would make room must still go through. */
  note(actor: string, action: Action, target: string, detail = ''): void {
    try {
      this.#parts.store.audit.add({ actor, action, target, detail });
    } catch (error) {
      this.#parts.warn(`Cannot write the audit trail: ${messageOf(error)}.`);
    }
  }

  /** Newest first. */
  list(count: number): AuditRecord[] {
    return this.#parts.store.audit.list(count);
  }
}
