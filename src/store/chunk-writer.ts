import type { Kind, RecordedEvent } from '../events/event.js';
import { KiB } from '../events/limits.js';
import { sumOf } from '../events/maps.js';
import { writeColumns } from './column-writer.js';
import { MAX_FRAME_CONTENT_BYTES, packFrame } from './frame.js';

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

const MAX_ROWS = 8192;
/** Packets are read one at a time, and their size is known without encoding them first. */
const MAX_PACKET_CHUNK_BYTES = 256 * KiB;

const packetBytes = (events: RecordedEvent[]) =>
  sumOf(events, ({ data }) => (typeof data?.base64 === 'string' ? data.base64.length : 0));

/** Takes events of one kind and type, ascending by id, and halves them until each part fits a frame. */
export function sealChunks(events: RecordedEvent[]): SealedChunk[] {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return [];
  const { kind, type } = first;
  const small = events.length <= MAX_ROWS && (events.length === 1 || packetBytes(events) <= MAX_PACKET_CHUNK_BYTES);
  const { text, fields = [] } = small ? writeColumns(events) : {};
  const content = text === undefined ? undefined : Buffer.from(text);
  if (!content || (content.length > MAX_FRAME_CONTENT_BYTES && events.length > 1)) {
    const half = Math.ceil(events.length / 2);
    return [...sealChunks(events.slice(0, half)), ...sealChunks(events.slice(half))];
  }
  const times = events.map(({ timestamp }) => timestamp);
  const range = { firstId: first.id, lastId: last.id, minTime: Math.min(...times), maxTime: Math.max(...times) };
  return [{ kind, type, ...range, count: events.length, fields, body: packFrame(content) }];
}
