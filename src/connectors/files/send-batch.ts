import { setImmediate } from 'node:timers/promises';
import type { Batch, Receipt } from '../../events/commit/batch.js';
import type { EventInput } from '../../events/event.js';
import type { Problem } from '../../formats/format.js';
import type { Intake } from '../connector.js';
import type { Mark } from './bookmark.js';

/** What some bytes of a file gave. */
export interface DecodedBatch {
  events: EventInput[];
  /** Where in the file an event came from, such as `line 12`. */
  locate(index: number): string;
  problems: Problem[];
  progress: Partial<Mark>;
}

export type BatchHeader = Omit<Batch, 'events' | 'problems'>;

const describe = ({ position, message }: Problem) => `${position}: ${message}`;

/** Commits a portion. `problems` holds what the decoder and the pipeline turned away, each with its position. */
export async function sendDecodedBatch(
  intake: Intake,
  header: BatchHeader,
  { events, locate, problems }: DecodedBatch,
): Promise<{ receipt: Receipt; problems: string[] }> {
  const undecoded = problems.map(describe);
  // Decoding, validating and committing each get a turn of the event loop, so that waiters are served between them.
  await setImmediate();
  const receipt = await intake.send({ ...header, events, problems: undecoded });
  await setImmediate();
  const rejected = receipt.rejected.map(({ index, message }) => describe({ position: locate(index), message }));
  return { receipt, problems: [...undecoded, ...rejected] };
}
