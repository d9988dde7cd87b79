import type { EventInput } from '../../events/event.js';
import { digestOf } from '../runtime/seen.js';

/** They are saved with every batch. */
const MAX_REMEMBERED = 10_000;
const DIGEST_LENGTH = 12;

/** A packet takes the number, and perhaps the time, of the frame that released it. Those differ between readings. */
const identityOf = ({ data }: EventInput) =>
  digestOf(JSON.stringify({ ...data, frame: undefined })).slice(0, DIGEST_LENGTH);

/** Removes one occurrence, and says whether there was one. */
function strikeOut(identities: string[], identity: string): boolean {
  const index = identities.indexOf(identity);
  if (index >= 0) identities.splice(index, 1);
  return index >= 0;
}

/**
 * The events that the end of a file forced out before their turn, such as packets behind a hole in a TCP stream. If the
 * file grows they come again at a place that no count foretells, so each is remembered until its turn has come.
 */
export class EarlyEvents {
  readonly #awaited: string[];
  /** Those of earlier readings that this one has not met yet. */
  readonly #unmet: string[];

  constructor(saved: string[] = []) {
    this.#awaited = [...saved];
    this.#unmet = [...saved];
  }

  save(): string[] {
    return [...this.#awaited];
  }

  /** Call it once for each event, in order. */
  isNew(event: EventInput, forced: boolean): boolean {
    if (!forced && this.#unmet.length === 0) return true;
    const identity = identityOf(event);
    const wasStored = strikeOut(this.#unmet, identity);
    if (wasStored && !forced) strikeOut(this.#awaited, identity);
    if (!wasStored && forced && this.#awaited.length < MAX_REMEMBERED) this.#awaited.push(identity);
    return !wasStored;
  }
}
