import type { Data, Kind, RecordedEvent } from '../events/event.js';
import { KiB } from '../events/limits.js';
import { getOrCreate, sumOf } from '../events/maps.js';
import { type ChunkHeader, NO_DATA, NO_SUBJECT, WHOLE } from './chunk-layout.js';
import { packColumn, packRising } from './column.js';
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
/** Payloads with few keys in common gain nothing from columns, and past this many are kept whole. */
const MAX_SHAPE_NODES = 512;

interface ShapeNode {
  next: Map<string, ShapeNode>;
  shape?: { code: number; columns: unknown[][] };
}

/** Spreads `data` objects over one column a key. */
class FieldColumns {
  readonly shapes: number[][] = [];
  readonly whole: unknown[] = [];
  readonly columns = new Map<string, { index: number; values: unknown[] }>();
  readonly #root: ShapeNode = { next: new Map() };
  #nodes = 0;

  /** Returns the row's entry in the shape column. */
  add(data: Data | null | undefined): number {
    if (data === undefined) return NO_DATA;
    const shape = data && this.#shapeOf(data);
    if (!shape) {
      this.whole.push(data);
      return WHOLE;
    }
    let position = 0;
    for (const key in data) shape.columns[position++]?.push(data[key]);
    return shape.code;
  }

  #shapeOf(data: Data): ShapeNode['shape'] {
    let node = this.#root;
    for (const key in data) {
      let next = node.next.get(key);
      if (!next) {
        // Assigning `__proto__` while reading would set the prototype instead.
        if (key === '__proto__' || ++this.#nodes > MAX_SHAPE_NODES) return undefined;
        next = { next: new Map() };
        node.next.set(key, next);
      }
      node = next;
    }
    node.shape ??= this.#addShape(Object.keys(data));
    return node.shape;
  }

  #addShape(keys: string[]): ShapeNode['shape'] {
    const columns = keys.map((key) => getOrCreate(this.columns, key, () => ({ index: this.columns.size, values: [] })));
    const code = this.shapes.push(columns.map(({ index }) => index)) - 1;
    return { code, columns: columns.map(({ values }) => values) };
  }
}

function encode(events: RecordedEvent[], kind: Kind, type: string): { content: Buffer; fields: string[] } {
  const data = new FieldColumns();
  const shapeCodes = events.map((event) => data.add(event.data));
  const header: ChunkHeader = { kind, type, fields: [...data.columns.keys()], shapes: data.shapes };
  const lines = [
    header,
    packRising(events.map(({ id }) => id)),
    packRising(events.map(({ timestamp }) => timestamp)),
    packColumn(events.map(({ source }) => source)),
    packColumn(events.map(({ subject }) => (subject === undefined ? NO_SUBJECT : subject))),
    events.map(({ imported }) => (imported ? 1 : 0)),
    shapeCodes,
    data.whole,
    ...[...data.columns.values()].map(({ values }) => packColumn(values)),
  ];
  return { content: Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join('')), fields: header.fields };
}

const packetBytes = (events: RecordedEvent[]) =>
  sumOf(events, ({ data }) => (typeof data?.base64 === 'string' ? data.base64.length : 0));

/** Takes events of one kind and type, ascending by id, and halves them until each part fits a frame. */
export function sealChunks(events: RecordedEvent[]): SealedChunk[] {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return [];
  const { kind, type } = first;
  const small = events.length <= MAX_ROWS && (events.length === 1 || packetBytes(events) <= MAX_PACKET_CHUNK_BYTES);
  const encoded = small ? encode(events, kind, type) : undefined;
  if (!encoded || (encoded.content.length > MAX_FRAME_CONTENT_BYTES && events.length > 1)) {
    const half = Math.ceil(events.length / 2);
    return [...sealChunks(events.slice(0, half)), ...sealChunks(events.slice(half))];
  }
  const times = events.map(({ timestamp }) => timestamp);
  const range = { firstId: first.id, lastId: last.id, minTime: Math.min(...times), maxTime: Math.max(...times) };
  return [{ kind, type, ...range, count: events.length, fields: encoded.fields, body: packFrame(encoded.content) }];
}
