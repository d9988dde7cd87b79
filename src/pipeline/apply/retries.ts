import { leadersOf, sumOf } from '../../common/collections.js';
import { AfterlogError, quote } from '../../common/errors.js';
import type { Position, ProducerSequence, Receipt } from '../../events/commit/batch.js';
import {
  POSITIONS,
  PRODUCER_MEMORY_MS,
  PRODUCER_TOTALS,
  PRODUCERS,
  type ProducerTotals,
} from '../../events/commit/commit.js';
import type { Draft } from './draft.js';
import { savedBytes } from './state-sizes.js';

const MAY_BE_FORGOTTEN =
  'This producer name is new, or was forgotten after 30 days or to make room for other names. If this batch was a retry, it may have been stored twice.';

interface NumberedBatch {
  producer?: ProducerSequence;
  position?: Position;
}

/**
 * Tells whether a batch is new, and if so records that it was taken. A batch that cannot be taken yet throws, having
 * changed nothing.
 */
export function checkSequence({ producer, position }: NumberedBatch, draft: Draft, receipt: Receipt): boolean {
  const lastSeq = producer && draft.get(PRODUCERS, producer.name);
  if (producer) {
    const expected = (lastSeq ?? producer.seq - 1) + 1;
    if (producer.seq < expected) return false;
    if (producer.seq > expected) {
      throw new AfterlogError(
        'sequence_gap',
        `Producer ${quote(producer.name)} sent batch ${producer.seq}, but ${expected} is next. Send ${expected} first. If it was acknowledged, a restore or a power cut undid it: send it again, or go on under a new producer name.`,
      );
    }
  }
  if (position) {
    const { key, revision, value } = position;
    if (revision !== (draft.get(POSITIONS, key)?.revision ?? 0) + 1) {
      throw new AfterlogError('conflict', 'The same input is being read by something else. Try again when that ends.');
    }
    draft.set(POSITIONS, key, { revision, value });
  }
  if (producer && lastSeq === undefined) admit(producer, draft, receipt);
  if (producer) draft.set(PRODUCERS, producer.name, producer.seq);
  return true;
}

/** Makes room for a name that is not in the table, and warns if it may have been there before. */
function admit({ name, seq }: ProducerSequence, draft: Draft, receipt: Receipt): void {
  const { trimmedAt = -Infinity, hasForgotten } = draft.get(PRODUCER_TOTALS, '') ?? {};
  // Every run of a producer brings a new name, so expiry alone is no reason to warn one that starts at 0 or 1.
  if (draft.now - trimmedAt < PRODUCER_MEMORY_MS || (hasForgotten && seq > 1)) receipt.notes = [MAY_BE_FORGOTTEN];
  const bytes = savedBytes(name, seq);
  const totals = trimProducers(draft, bytes);
  draft.set(PRODUCER_TOTALS, '', { ...totals, bytes: totals.bytes + bytes });
}

/**
 * Halves the table if it has no room for `moreBytes`. It keeps the latest producers, and those that have sent the most
 * batches or, failing that, were there before the flood.
 */
export function trimProducers(draft: Draft, moreBytes = 0): ProducerTotals {
  const { tableBytes } = draft.room;
  const known = draft.get(PRODUCER_TOTALS, '');
  if (known && known.bytes + moreBytes <= tableBytes) return known;
  const all = draft.list(PRODUCERS).map((saved) => ({ ...saved, bytes: savedBytes(saved.key, saved.value) }));
  const totals = { ...known, bytes: sumOf(all, ({ bytes }) => bytes) };
  if (totals.bytes + moreBytes > tableBytes) {
    const latest = all.toSorted((a, b) => b.updatedAt - a.updatedAt);
    const busiest = all.toSorted((a, b) => b.value - a.value || a.updatedAt - b.updatedAt);
    const kept = leadersOf([latest, busiest], tableBytes / 2, ({ bytes }) => bytes);
    for (const saved of all) if (!kept.has(saved)) draft.set(PRODUCERS, saved.key, undefined);
    Object.assign(totals, { bytes: sumOf(kept, ({ bytes }) => bytes), trimmedAt: draft.now, hasForgotten: true });
  }
  if (all.length > 0) draft.set(PRODUCER_TOTALS, '', totals);
  return totals;
}
