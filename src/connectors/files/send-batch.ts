import { setImmediate } from 'node:timers/promises';
import type { Batch, Receipt } from '../../events/commit/batch.js';
import type { EventInput } from '../../events/event.js';
import type { Problem } from '../../formats/format.js';
import type { Intake } from '../connector.js';
import type { FileProgress } from './bookmark.js';

/** The events and problems decoded from one piece of a file. */
export interface DecodedBatch {
  events: EventInput[];
  /** Where in the file an event came from, such as `line 12`. */
  locate(index: number): string;
  problems: Problem[];
  progress: Partial<FileProgress>;
}

export type BatchHeader = Omit<Batch, 'events' | 'problems'>;

const describe = ({ position, message }: Problem) => `${position}: ${message}`;

/** Commits a decoded batch. `problems` lists what the decoder or the pipeline rejected, with its place in the file. */
export async function sendDecodedBatch(
  intake: Intake,
  header: BatchHeader,
  { events, locate, problems }: DecodedBatch,
): Promise<{ receipt: Receipt; problems: string[] }> {
  const undecoded = problems.map(describe);
  // Yield to the event loop between decoding, validating and committing, so that waiting readers are not starved.
  await setImmediate();
  const receipt = await intake.send({ ...header, events, problems: undecoded });
  await setImmediate();
  const rejected = receipt.rejected.map(({ index, message }) => describe({ position: locate(index), message }));
  return { receipt, problems: [...undecoded, ...rejected] };
}
