import { setTimeout } from 'node:timers/promises';
import type { Data } from '../../events/event.js';
import type { DecodeOptions, LineFormat, StreamFormat } from '../../formats/format.js';
import { LineSplitter } from '../../formats/lines.js';
import type { Bytes } from '../../formats/peek.js';
import type { Bookmark } from './bookmark.js';
import { EarlyEvents } from './early-events.js';
import { Fingerprint } from './fingerprint.js';
import { LineReader } from './line-reader.js';
import type { DecodedBatch } from './send-batch.js';
import type { Spool } from './spool.js';

/** What a decoder reports about the file as a whole. */
export interface FileMetadata {
  notes: Set<string>;
  about?: Data;
}

export interface WholeFile {
  spool: Spool;
  bookmark: Bookmark;
  options: DecodeOptions;
  metadata: FileMetadata;
}

/** A live record that no line has continued for this long is taken as complete. */
const RECORD_ENDS_AFTER_MS = 500;

/** Adds how long the log runs, where that helps to date its first line. */
export async function withSpan(options: DecodeOptions, format: LineFormat, content: Bytes): Promise<DecodeOptions> {
  const splitter = new LineSplitter();
  async function* lines() {
    for await (const piece of content) yield splitter.push(piece).lines.filter((line) => line !== undefined);
    yield [splitter.pending.toString()];
  }
  return { ...options, spanMs: await format.spanOf?.(lines(), options) };
}

async function* liveBatches(reader: LineReader, pieces: Bytes): AsyncIterable<DecodedBatch> {
  const iterator = pieces[Symbol.asyncIterator]();
  for (;;) {
    const next = iterator.next();
    if (reader.hasPendingRecord) {
      const quiet = setTimeout(RECORD_ENDS_AFTER_MS, 'quiet', { ref: false });
      if ((await Promise.race([next, quiet])) === 'quiet') yield reader.flush();
    }
    const { done, value } = await next;
    if (done) return;
    yield reader.take(value);
  }
}

export async function* lineBatches(format: LineFormat, file: WholeFile): AsyncIterable<DecodedBatch> {
  const { spool, bookmark, options, metadata } = file;
  const isLive = options.liveTime !== undefined;
  const dated = isLive || bookmark.progress ? options : await withSpan(options, format, spool.firstPass());
  const reader = new LineReader(format, dated, bookmark);
  const pieces = spool.secondPass(bookmark.fingerprint.offset);
  try {
    if (isLive) yield* liveBatches(reader, pieces);
    else for await (const piece of pieces) yield reader.take(piece);
  } catch (error) {
    if (reader.hasPendingRecord) yield reader.flush();
    throw error;
  }
  yield reader.finish();
  for (const note of reader.notes) metadata.notes.add(note);
}

/** A stream format cannot resume midway, so this decodes from the start and skips the events already stored. */
export async function* streamBatches(format: StreamFormat, file: WholeFile): AsyncIterable<DecodedBatch> {
  const { spool, bookmark, options, metadata } = file;
  const { events: stored = 0, complete = false, end: [knownBytes] = [0] } = bookmark.progress ?? {};
  const fingerprint = new Fingerprint();
  async function* hashed(): Bytes {
    for await (const piece of spool.secondPass(0)) {
      fingerprint.update(piece);
      if (fingerprint.offset >= knownBytes) bookmark.fingerprint = fingerprint;
      yield piece;
    }
  }

  const early = new EarlyEvents(bookmark.progress?.early);
  let seen = 0;
  for await (const { events, problems = [], notes = [], about, forced = false } of format.decode(hashed(), options)) {
    const first = Math.max(seen, stored);
    const unread = forced ? events : events.slice(first - seen);
    const hasNewBytes = !complete || fingerprint.offset > knownBytes;
    if (!forced) seen += events.length;
    metadata.about = about ?? metadata.about;
    for (const note of notes) metadata.notes.add(note);
    if (!hasNewBytes || seen < stored) continue;
    const fresh = unread.filter((event) => early.isNew(event, forced));
    const progress = { events: seen, early: early.save() };
    yield { events: fresh, problems, progress, locate: (index) => `event ${first + index + 1}` };
  }
}
