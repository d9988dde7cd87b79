import { messageOf } from '../common/errors.js';
import type { AuditRecord } from '../store/tables/audit-table.js';
import type { Dependencies } from './dependencies.js';

type Action = 'changed' | 'failed' | 'asked' | 'approved' | 'refused' | 'flagged' | 'suspended' | 'resumed';

/** The audit trail: who changed what, which approvals were asked for, and which calls were refused. */
export class Audit {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Never throws: on a full disk, a deletion that would make room must still go through. */
  note(actor: string, action: Action, target: string, detail = ''): void {
    try {
      this.#deps.store.audit.add({ actor, action, target, detail });
    } catch (error) {
      this.#deps.warn(`Cannot write the audit trail: ${messageOf(error)}.`);
    }
  }

  /** Newest first. */
  list(count: number): AuditRecord[] {
    return this.#deps.store.audit.list(count);
  }
}
