import type { Data } from '../../events/event.js';
import type { DecodeOptions, LineFormat, StreamFormat } from '../../formats/format.js';
import type { Bytes } from '../../formats/peek.js';
import type { Bookmark } from './bookmark.js';
import { EarlyEvents } from './early-events.js';
import { Fingerprint } from './fingerprint.js';
import { LineReading } from './line-reading.js';
import type { DecodedBatch } from './send-batch.js';
import type { Spool } from './spool.js';

/** What a decoder says beside its events. */
export interface Remarks {
  notes: Set<string>;
  about?: Data;
}

export interface WholeFile {
  spool: Spool;
  bookmark: Bookmark;
  options: DecodeOptions;
  remarks: Remarks;
}

export async function* linePortions(format: LineFormat, file: WholeFile): AsyncIterable<DecodedBatch> {
  const { spool, bookmark, options, remarks } = file;
  const reading = new LineReading(format, options, bookmark);
  for await (const piece of spool.secondReading(bookmark.fingerprint.offset)) yield reading.take(piece);
  yield reading.finish();
  for (const note of reading.notes) remarks.notes.add(note);
}

/** A stream format cannot resume in the middle, so it is decoded again and the events already stored are passed over. */
export async function* streamPortions(format: StreamFormat, file: WholeFile): AsyncIterable<DecodedBatch> {
  const { spool, bookmark, options, remarks } = file;
  const { events: stored = 0, complete = false, end: [knownBytes] = [0] } = bookmark.mark ?? {};
  const fingerprint = new Fingerprint();
  async function* hashed(): Bytes {
    for await (const piece of spool.secondReading(0)) {
      fingerprint.update(piece);
      if (fingerprint.offset >= knownBytes) bookmark.fingerprint = fingerprint;
      yield piece;
    }
  }

  const early = new EarlyEvents(bookmark.mark?.early);
  let seen = 0;
  for await (const { events, problems = [], notes = [], about, forced = false } of format.decode(hashed(), options)) {
    const first = Math.max(seen, stored);
    const unread = forced ? events : events.slice(first - seen);
    const hasNewBytes = !complete || fingerprint.offset > knownBytes;
    if (!forced) seen += events.length;
    remarks.about = about ?? remarks.about;
    for (const note of notes) remarks.notes.add(note);
    if (!hasNewBytes || seen < stored) continue;
    const fresh = unread.filter((event) => early.isNew(event, forced));
    const progress = { events: seen, early: early.save() };
    yield { events: fresh, problems, progress, locate: (index) => `event ${first + index + 1}` };
  }
}
