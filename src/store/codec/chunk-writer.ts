import { KiB } from '../../common/limits.js';
import type { Kind, RecordedEvent } from '../../events/event.js';
import { writeBlock } from './block-writer.js';
import { packFrame } from './frame.js';

export interface SealedChunk {
  kind: Kind;
  type: string;
  firstId: number;
  lastId: number;
  minTime: number;
  maxTime: number;
  count: number;
  fields: string[];
  body: Uint8Array;
}

// Reading one event opens its whole chunk.
const MAX_ROWS = 8192;
const MAX_CONTENT_BYTES = 256 * KiB;

function sealInParts(events: RecordedEvent[], parts: number): SealedChunk[] {
  const length = Math.ceil(events.length / Math.ceil(parts));
  const chunks: SealedChunk[] = [];
  for (let start = 0; start < events.length; start += length)
    chunks.push(...sealChunks(events.slice(start, start + length)));
  return chunks;
}

/** Takes events of one kind and type, ascending by id, and cuts them evenly until each part is small enough. */
export function sealChunks(events: RecordedEvent[]): SealedChunk[] {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return [];
  if (events.length > MAX_ROWS) return sealInParts(events, events.length / MAX_ROWS);
  const { content, fields } = writeBlock(events);
  if (content.length > MAX_CONTENT_BYTES && first !== last) {
    // One part to spare, or those a little over the average would all be cut again.
    return sealInParts(events, content.length / MAX_CONTENT_BYTES + 1);
  }
  const { kind, type } = first;
  const times = events.map(({ timestamp }) => timestamp);
  const range = { firstId: first.id, lastId: last.id, minTime: Math.min(...times), maxTime: Math.max(...times) };
  return [{ kind, type, ...range, count: events.length, fields, body: packFrame(content) }];
}
