import { LIMITS } from '../../common/limits.js';
import type { CommitTarget } from '../../events/commit/commit.js';
import type { NewEvent } from '../../events/event.js';
import {
  COLLECTION,
  type CollectionSettings,
  DEFAULT_COLLECTION,
  switchedOffTypes,
} from '../../events/games/dalamud-collection.js';
import type { Draft } from './draft.js';

/** Decides which types of event are taken: those not switched off, up to the limit on distinct types. */
export class TypeGate {
  readonly #known = new Set<string>();
  #settings: CollectionSettings;
  #switchedOff: Map<string, string>;

  constructor(store: CommitTarget) {
    for (const { type } of store.knownTypes()) this.#known.add(type);
    this.#settings = store.state.get(COLLECTION, '') ?? DEFAULT_COLLECTION;
    this.#switchedOff = switchedOffTypes(this.#settings);
  }

  get throttleMs(): number {
    return this.#settings.throttleMs;
  }

  configure(changes: Partial<CollectionSettings>, draft: Draft): void {
    this.#settings = { ...this.#settings, ...changes };
    this.#switchedOff = switchedOffTypes(this.#settings);
    draft.set(COLLECTION, '', this.#settings);
  }

  /** Why the event is rejected, or undefined if it is accepted. */
  rejectionOf({ type, kind, imported }: NewEvent): string | undefined {
    const setting = imported ? undefined : this.#switchedOff.get(type);
    if (setting) return `${type} is switched off by ${setting}. Turn it on with configure_event_collection.`;
    if (this.#known.has(type)) return undefined;
    // A gap is accepted even at the limit, so that loss is never silent.
    if (this.#known.size >= LIMITS.types && !(kind === 'recorder' && type === 'gap')) {
      return `The limit of ${LIMITS.types} distinct types is reached. Put what varies in "subject" or "data".`;
    }
    this.#known.add(type);
    return undefined;
  }
}
