import { createHash } from 'node:crypto';
import { map, pairwise } from 'rxjs';
import { getOrCreate } from '../../common/collections.js';
import { AfterlogError, messageOf, quote } from '../../common/errors.js';
import type { ProducerSettings } from '../../config/permission-settings.js';
import { kindOf } from '../../events/catalog.js';
import type { Ack, ProducerSequence } from '../../events/commit/batch.js';
import { PRODUCERS, stateNamespace } from '../../events/commit/commit.js';
import { isData, type Kind } from '../../events/event.js';
import { isName } from '../../events/validate.js';
import type { Audit } from '../audit.js';
import type { Dependencies } from '../dependencies.js';
import { SavedValues } from '../saved-values.js';

interface Suspension {
  at: number;
  reason: string;
}

interface SavedSuspension extends Suspension {
  /** Of the token that was suspended. Release 0.1.0 did not save it. */
  tokenHash?: string;
}

export interface ProducerStatus {
  name: string;
  kinds: Kind[];
  suspended?: Suspension;
}

type Push = (events: readonly unknown[], options: { source: string; producer?: ProducerSequence }) => Promise<Ack>;

const hashOf = (...texts: string[]) => createHash('sha256').update(JSON.stringify(texts)).digest('base64url');
const HASH_PATTERN = /^(?=.*[A-Z])[\w-]{43}$/;

/** Why the producer may not push this event, if it may not. Malformed events are left to validation. */
function violationOf(event: unknown, { name, kinds }: ProducerSettings): string | undefined {
  if (!isData(event) || typeof event.type !== 'string') return undefined;
  if ((event.source ?? name) !== name) return `This token may only push as the source ${quote(name)}.`;
  // Readers filter by type, so check a known type's usual kind as well as the kind that the event claims.
  const usual = kindOf(event.type);
  const claimed = [event.kind ?? usual, ...(usual === 'data' ? [] : [usual])];
  const isDeclared = (kind: unknown) => kinds.some((declared) => declared === kind);
  const isGap = event.type === 'gap' && claimed.every((kind) => kind === usual);
  if (isGap || claimed.every(isDeclared)) return undefined;
  return `This token may only push the kinds ${kinds.join(', ')}.`;
}

/** Producers that have their own token. Each may push only under its source name and its declared kinds. */
export class Producers {
  readonly #deps: Dependencies;
  readonly #audit: Audit;
  readonly #push: Push;
  readonly #suspensions: SavedValues<SavedSuspension>;

  constructor(deps: Dependencies, audit: Audit, push: Push) {
    this.#deps = deps;
    this.#audit = audit;
    this.#push = push;
    this.#suspensions = new SavedValues(stateNamespace('suspension'), deps.store.state, deps.pipeline);
    const names = deps.configuration.changes.pipe(map(({ producers }) => producers.map(({ name }) => name)));
    // A producer that is removed or added starts afresh.
    names.pipe(pairwise()).subscribe(([before, after]) => {
      for (const [name] of this.#suspensions.list()) {
        if (before.includes(name) === after.includes(name)) continue;
        this.#suspensions.set(name, undefined).catch((error) => deps.warn(messageOf(error)));
      }
    });
  }

  list(): ProducerStatus[] {
    const { producers } = this.#deps.configuration.settings;
    return producers.map((settings) => {
      const { name, kinds } = settings;
      return { name, kinds, suspended: this.#suspensionOf(settings) };
    });
  }

  /** Whether the audit trail or the saved state shows that some producer once had a token. */
  haveLeftTraces(): boolean {
    const entries = this.#audit.list(Number.MAX_SAFE_INTEGER);
    return (
      entries.some(({ action, target }) => action === 'flagged' || (action === 'changed' && target === 'producers')) ||
      this.#suspensions.list().length > 0 ||
      this.#deps.store.state.list(PRODUCERS).some(([name]) => HASH_PATTERN.test(name))
    );
  }

  /** Stores what the producer may push, and rejects and flags the rest. */
  async push(settings: ProducerSettings, events: readonly unknown[], sequence?: ProducerSequence): Promise<Ack> {
    const { name, token, suspendOnViolation } = settings;
    if (this.#suspensionOf(settings)) {
      throw new AfterlogError(
        'suspended',
        `${quote(name)} is suspended until the owner runs: afterlog producers resume <name>.`,
      );
    }
    const violations = new Map<string, AfterlogError>();
    const checked = events.map((event) => {
      const reason = violationOf(event, settings);
      return reason ? getOrCreate(violations, reason, () => new AfterlogError('forbidden', reason)) : event;
    });
    // Scope sequence numbers to this producer, so that it cannot make another's batches look like retries.
    const producer = sequence && isName(sequence.name) ? { ...sequence, name: hashOf(name, sequence.name) } : sequence;
    const ack = await this.#push(checked, { source: name, producer });

    for (const reason of violations.keys()) this.#audit.note(name, 'flagged', 'push', reason);
    const [reason] = violations.keys();
    if (reason && suspendOnViolation) {
      await this.#suspensions.set(name, { at: Date.now(), reason, tokenHash: hashOf(name, token) });
      this.#audit.note(name, 'suspended', name, reason);
    }
    return ack;
  }

  async resume(name: string): Promise<void> {
    if (!this.#suspensions.get(name)) throw new AfterlogError('not_found', `No producer ${quote(name)} is suspended.`);
    await this.#suspensions.set(name, undefined);
    this.#audit.note('owner', 'resumed', name);
  }

  #suspensionOf({ name, token }: ProducerSettings): Suspension | undefined {
    const saved = this.#suspensions.get(name);
    if (!saved || (saved.tokenHash && saved.tokenHash !== hashOf(name, token))) return undefined;
    return { at: saved.at, reason: saved.reason };
  }
}

/** The open connections of producers, so that status can show their sources as connected. */
export class ProducerConnections {
  readonly #open = new Set<{ source: string }>();

  get sources(): string[] {
    return [...this.#open].map(({ source }) => source);
  }

  /** Returns a function to call when the connection closes. */
  add(source: string): () => void {
    const connection = { source };
    this.#open.add(connection);
    return () => this.#open.delete(connection);
  }
}
