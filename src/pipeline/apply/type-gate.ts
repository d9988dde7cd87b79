import { getOrCreate } from '../../common/collections.js';
import { LIMITS } from '../../common/limits.js';
import { isBuiltIn } from '../../events/catalog.js';
import type { ApplySource } from '../../events/commit/commit.js';
import type { Kind, NewEvent } from '../../events/event.js';
import {
  COLLECTION,
  type CollectionSettings,
  DEFAULT_COLLECTION,
  switchedOffTypes,
} from '../../events/games/dalamud-collection.js';
import type { Draft } from './draft.js';

/** Decides which types of event are taken: those not switched off and, unless built in, within the limit. */
export class TypeGate {
  readonly #store: ApplySource;
  readonly #known = new Map<Kind, Set<string>>();
  #count = 0;
  /** The drafts during which the types were counted again. Once for each is enough. */
  readonly #countedIn = new WeakSet<Draft>();
  #settings: CollectionSettings;
  #switchedOff: Map<string, string>;

  constructor(store: ApplySource) {
    this.#store = store;
    this.#recount([]);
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
  rejectionOf({ type, kind, imported }: NewEvent, draft: Draft): string | undefined {
    const setting = imported ? undefined : this.#switchedOff.get(type);
    if (setting) return `${type} is switched off by ${setting}. Turn it on with configure_event_collection.`;
    if (isBuiltIn(type) || this.#known.get(kind)?.has(type)) return undefined;
    if (this.#count >= LIMITS.types && !this.#countedIn.has(draft)) {
      // Since the last count, deletion or retention may have removed the last events of some types.
      this.#recount(draft.commit.events);
      this.#countedIn.add(draft);
    }
    if (this.#count >= LIMITS.types) {
      return `The limit of ${LIMITS.types} distinct types is reached. Put what varies in "subject" or "data", and free unwanted types with events_delete.`;
    }
    this.#add(kind, type);
    return undefined;
  }

  #recount(uncommitted: NewEvent[]): void {
    this.#known.clear();
    this.#count = 0;
    for (const { kind, type } of this.#store.typesInUse()) this.#add(kind, type);
    for (const { kind, type } of uncommitted) this.#add(kind, type);
  }

  #add(kind: Kind, type: string): void {
    const types = getOrCreate(this.#known, kind, () => new Set<string>());
    if (isBuiltIn(type) || types.has(type)) return;
    types.add(type);
    this.#count++;
  }
}
