import { getOrCreate, sumOf } from '../../common/collections.js';
import { KiB, MiB } from '../../common/limits.js';
import type { Kind } from '../../events/event.js';
import type { Block } from './block.js';
import { BlockWriter } from './block-writer.js';
import { packFrame, plainBytes } from './frame.js';

/** An event in a block. Sealing copies it from column to column, and never makes an object of its data. */
export interface EventRef {
  id: number;
  kind: Kind;
  type: string;
  block: Block;
  row: number;
}

/** The events of one type among others. */
export interface TypeShare {
  type: string;
  count: number;
  lastId: number;
  fields: Set<string>;
}

export interface SealedChunk {
  kind: Kind;
  /** More than one makes it a pool. */
  types: TypeShare[];
  firstId: number;
  lastId: number;
  minTime: number;
  maxTime: number;
  count: number;
  body: Uint8Array;
}

export interface SealedSegment {
  lastId: number;
  receivedAt: number;
  chunks: SealedChunk[];
}

// Chunks are kept small because reading one event unpacks its whole chunk, and damage costs all of it.
const MAX_ROWS = 6144;
const USUAL_TEXT_LENGTH = 256 * KiB;
const MAX_CONTENT_BYTES = MiB;
const ROWS_BETWEEN_CHECKS = 32;
/** More than a type's row lists. */
const MAX_FIELDS_NOTED = 64;

export function refsOf(block: Block): EventRef[] {
  const [{ ids }, kinds, types] = [block, block.envelope('kind'), block.envelope('type')];
  const refs: EventRef[] = [];
  for (let row = 0; row < block.count; row++) {
    // The casts are safe: the layout fixes each column's type.
    refs.push({ id: ids[row] ?? 0, kind: kinds.at(row) as Kind, type: types.at(row) as string, block, row });
  }
  return refs;
}

/** The events must be of one kind. */
export function sharesOf(events: EventRef[]): TypeShare[] {
  const shares = new Map<string, TypeShare>();
  let share: TypeShare | undefined;
  let lastKeys: readonly string[] | undefined;
  for (const { id, type, block, row } of events) {
    const keys = block.keysAt(row);
    const isSame = share?.type === type;
    if (!share || !isSame) share = getOrCreate(shares, type, () => ({ type, count: 0, lastId: 0, fields: new Set() }));
    if ((!isSame || keys !== lastKeys) && share.fields.size < MAX_FIELDS_NOTED)
      for (const key of keys) share.fields.add(key);
    lastKeys = keys;
    share.count++;
    share.lastId = id;
  }
  return [...shares.values()];
}

export function describeChunk(events: EventRef[], body: Uint8Array): SealedChunk {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) throw new RangeError('A chunk has no events');
  let [minTime, maxTime] = [Infinity, -Infinity];
  for (const { block, row } of events) {
    const time = block.timestamps[row] ?? 0;
    if (time < minTime) minTime = time;
    if (time > maxTime) maxTime = time;
  }
  const range = { firstId: first.id, lastId: last.id, minTime, maxTime };
  return { kind: first.kind, types: sharesOf(events), ...range, count: events.length, body };
}

/** Compresses events of one kind, ascending by id, into as many chunks as their size needs. */
export function sealChunks(events: EventRef[], maxRows = MAX_ROWS): SealedChunk[] {
  const evenRows = Math.ceil(events.length / Math.ceil(events.length / maxRows));
  const chunks: SealedChunk[] = [];
  for (let start = 0, end = 0; start < events.length; start = end) {
    const writer = new BlockWriter(evenRows, true);
    for (const limit = Math.min(events.length, start + evenRows); end < limit; ) {
      const event = events[end++];
      event?.block.copyRow(event.row, writer);
      if ((end - start) % ROWS_BETWEEN_CHECKS === 0 && writer.textLength > USUAL_TEXT_LENGTH) break;
    }
    const [taken, block] = [events.slice(start, end), writer.pack()];
    // The size of nested values is known only now.
    const excess = sumOf(plainBytes(block), ({ length }) => length) / MAX_CONTENT_BYTES;
    if (excess <= 1 || taken.length === 1) chunks.push(describeChunk(taken, packFrame(block)));
    else chunks.push(...sealChunks(taken, Math.ceil(taken.length / (2 * excess))));
  }
  return chunks;
}
