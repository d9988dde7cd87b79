import { randomBytes } from 'node:crypto';
import { AfterlogError, quote } from '../../common/errors.js';
import type { Data } from '../../events/event.js';
import type { Risk } from './capabilities.js';

export const ANSWERS = ['once', 'session', 'always', 'no'] as const;
export type Answer = (typeof ANSWERS)[number];

interface ApprovalRequest {
  tool: string;
  risk: Risk;
  /** The parsed arguments, as the tool will receive them. */
  args: Data;
}

export interface PendingApproval extends ApprovalRequest {
  id: string;
  askedAt: number;
  expiresAt: number;
}

const MAX_PENDING = 50;

/** Calls that are parked until the owner answers. */
export class Approvals {
  readonly #pending = new Map<string, { approval: PendingApproval; settle(answer?: Answer): void }>();

  list(): PendingApproval[] {
    return [...this.#pending.values()].map(({ approval }) => approval);
  }

  get(id: string): PendingApproval {
    const pending = this.#pending.get(id);
    if (pending) return pending.approval;
    throw new AfterlogError('not_found', `No call ${quote(id)} is waiting for approval; it may have timed out.`);
  }

  /** Resolves with `undefined` on a timeout, or if the caller cancels. */
  ask(request: ApprovalRequest, timeoutMs: number, signal?: AbortSignal): Promise<Answer | undefined> {
    if (this.#pending.size >= MAX_PENDING) {
      throw new AfterlogError('too_many_waits', `The limit of ${MAX_PENDING} calls waiting for approval is reached.`);
    }
    return new Promise((resolve) => {
      const id = randomBytes(4).toString('hex');
      const giveUp = () => settle();
      const timer = setTimeout(giveUp, timeoutMs);
      const settle = (answer?: Answer) => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', giveUp);
        this.#pending.delete(id);
        resolve(answer);
      };
      const askedAt = Date.now();
      this.#pending.set(id, { approval: { id, ...request, askedAt, expiresAt: askedAt + timeoutMs }, settle });
      if (signal?.aborted) giveUp();
      else signal?.addEventListener('abort', giveUp);
    });
  }

  /** Answers every waiting call that `which` picks. */
  settle(which: (approval: PendingApproval) => boolean, answer?: Answer): void {
    for (const { approval, settle } of this.#pending.values()) if (which(approval)) settle(answer);
  }
}
