import { AfterlogError, quote } from '../../common/errors.js';
import type { Position, ProducerSequence } from '../../events/commit/batch.js';
import { POSITIONS, PRODUCERS } from '../../events/commit/commit.js';
import type { Draft } from './draft.js';

/**
 * Tells whether a batch is new, and if so records that it was taken. A batch that cannot be taken yet throws, having
 * changed nothing.
 */
export function checkSequence(batch: { producer?: ProducerSequence; position?: Position }, draft: Draft): boolean {
  const { producer, position } = batch;
  if (producer) {
    const expected = (draft.get(PRODUCERS, producer.name) ?? producer.seq - 1) + 1;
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
  if (producer) draft.set(PRODUCERS, producer.name, producer.seq);
  return true;
}
