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

export interface SealedSegment {
  lastId: number;
  receivedAt: number;
  chunks: SealedChunk[];
}

// Chunks are kept small because reading one event decompresses its whole chunk.
const MAX_ROWS = 8192;
const MAX_CONTENT_BYTES = 256 * KiB;

function splitAndSeal(events: RecordedEvent[], chunkCount: number): SealedChunk[] {
  const length = Math.ceil(events.length / Math.ceil(chunkCount));
  const chunks: SealedChunk[] = [];
  for (let start = 0; start < events.length; start += length)
    chunks.push(...sealChunks(events.slice(start, start + length)));
  return chunks;
}

/** Compresses events of one kind and type, ascending by id, splitting them evenly until each chunk fits the limits. */
export function sealChunks(events: RecordedEvent[]): SealedChunk[] {
  if (events.length === 0) return [];
  if (events.length > MAX_ROWS) return splitAndSeal(events, events.length / MAX_ROWS);
  const { content, fields } = writeBlock(events);
  if (content.length > MAX_CONTENT_BYTES && events.length > 1) {
    // Add one chunk, or every chunk slightly above the average size would be split again.
    return splitAndSeal(events, content.length / MAX_CONTENT_BYTES + 1);
  }
  return [describeChunk(events, fields, packFrame(content))];
}

/** Needs only the events' ids, times, kind and type. */
export function describeChunk(events: RecordedEvent[], fields: string[], body: Uint8Array): SealedChunk {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) throw new RangeError('A chunk has no events');
  const { kind, type } = first;
  const times = events.map(({ timestamp }) => timestamp);
  const range = { firstId: first.id, lastId: last.id, minTime: Math.min(...times), maxTime: Math.max(...times) };
  return { kind, type, ...range, count: events.length, fields, body };
}
