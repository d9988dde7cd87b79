import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { isName } from '../../events/validate.js';
import type { Change } from './changes.js';
import { Session } from './session.js';

const MAX_SESSIONS = 20_000;
const IDLE_MS = 30 * 60_000;
const HEARTBEAT_MS = 15_000;

/** The sessions by id. A client whose session is evicted loses only its resource subscriptions. */
export class Sessions {
  readonly #heartbeat = setInterval(() => this.#sendHeartbeats(), HEARTBEAT_MS).unref();
  readonly #byId = new LRUCache<string, Session>({
    max: MAX_SESSIONS,
    ttl: IDLE_MS,
    updateAgeOnGet: true,
    perf: { now: () => performance.now() },
    dispose: (session) => session.close(),
  });

  open(id: string = randomUUID(), options?: { isResumed: boolean }): { id: string; session: Session } {
    const session = new Session(options);
    this.#byId.set(id, session);
    return { id, session };
  }

  /** Creates a session for an unknown id, because many clients never recover from the 404 that MCP prescribes. */
  resume(id: unknown): Session {
    if (!isName(id)) return new Session();
    return this.#byId.get(id) ?? this.open(id, { isResumed: true }).session;
  }

  end(id: string): void {
    this.#byId.delete(id);
  }

  announce(change: Change): void {
    for (const session of this.#byId.values()) session.announce(change);
  }

  close(): void {
    clearInterval(this.#heartbeat);
    this.#byId.clear();
  }

  #sendHeartbeats(): void {
    for (const [id, session] of [...this.#byId.entries()]) {
      if (session.isActive) this.#byId.get(id)?.heartbeat();
    }
    this.#byId.purgeStale();
  }
}
