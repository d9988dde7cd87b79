import type { EventInput } from '../../events/event.js';
import { digestOf } from '../runtime/seen.js';

/** Bounded because the whole list is saved with every batch. */
const MAX_REMEMBERED = 10_000;
const DIGEST_LENGTH = 12;

/**
 * Leaves out the frame number and timestamp. A packet gets those from the frame that completed it, which can differ
 * once the file has grown.
 */
const identityOf = ({ data }: EventInput) =>
  digestOf(JSON.stringify({ ...data, frame: undefined })).slice(0, DIGEST_LENGTH);

/** Removes one occurrence, and says whether there was one. */
function removeOne(identities: string[], identity: string): boolean {
  const index = identities.indexOf(identity);
  if (index >= 0) identities.splice(index, 1);
  return index >= 0;
}

/**
 * Deduplicates events that a decoder emitted early (`forced`) because the file ended, such as packets after a hole in a
 * TCP stream. If the file grows, the decoder emits them again at an unpredictable index, so each one's hash is kept
 * until the event appears in normal order.
 */
export class EarlyEvents {
  readonly #pending: string[];
  /** Early events from previous reads that the current read has not yet come across. */
  readonly #unmatched: string[];

  constructor(saved: string[] = []) {
    this.#pending = [...saved];
    this.#unmatched = [...saved];
  }

  save(): string[] {
    return [...this.#pending];
  }

  /** Call it once for each event, in order. */
  isNew(event: EventInput, forced: boolean): boolean {
    if (!forced && this.#unmatched.length === 0) return true;
    const identity = identityOf(event);
    const wasStored = removeOne(this.#unmatched, identity);
    if (wasStored && !forced) removeOne(this.#pending, identity);
    if (!wasStored && forced && this.#pending.length < MAX_REMEMBERED) this.#pending.push(identity);
    return !wasStored;
  }
}
