// Afterlog's own file for one fight: a header line with the summary, then a line of JSON for each event.

import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { messageOf } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import { KiB, MiB } from '../../common/limits.js';
import { type Data, hasType, type RecordedEvent } from '../../events/event.js';
import { validateEvent } from '../../events/validate.js';
import { malformedInput, type StreamFormat } from '../format.js';
import { cleanLine, LineSplitter } from '../lines.js';
import { bufferWhole } from '../peek.js';

const VERSION = 1;
/** The file is held in memory while it is checked. This is room for a million events or so. */
const MAX_BYTES = 256 * MiB;
const TOO_LARGE = `A fight export is at most ${MAX_BYTES / MiB} MiB. Remove its first line to import the rest as plain events.`;
/** Matches the header line with its two keys in either order. */
const HEADER = /^\s*\{\s*("encounter".*)?"afterlogFight"/;
const HEADER_BYTES = 16 * KiB;

const headerSchema = z.object({
  afterlogFight: z.literal(VERSION, `only version ${VERSION} is known, so upgrade Afterlog`),
  encounter: z.object({ eventCount: z.int().nonnegative(), endReason: z.string().optional() }),
});

export function* exportLines(encounter: z.input<typeof headerSchema>['encounter'] & Data, events: RecordedEvent[]) {
  yield JSON.stringify({ afterlogFight: VERSION, encounter });
  // Omit `source`, so that imported events take the file's name as their source like any other import.
  for (const { timestamp, kind, type, subject, data } of events)
    yield JSON.stringify({ timestamp, kind, type, subject, data });
}

function fail(reason: string): never {
  throw malformedInput(`This fight export is truncated or corrupt (${reason}). Copy or export it again.`);
}

/** Yields the non-blank lines of each piece. */
function* linesOf(pieces: Buffer[]): Iterable<string[]> {
  const splitter = new LineSplitter();
  for (const piece of pieces)
    yield splitter
      .push(piece)
      .lines.map((line) => line ?? fail('a line is too long'))
      .filter(Boolean);
  yield [cleanLine(splitter.pending.toString())].filter(Boolean);
}

async function check(pieces: Buffer[]) {
  let header: z.output<typeof headerSchema> | undefined;
  let eventCount = 0;
  for (const lines of linesOf(pieces)) {
    await setImmediate();
    try {
      for (const line of lines) {
        if (header) validateEvent(parseJson(line), { timestamp: ++eventCount, source: 'export' });
        else header = headerSchema.parse(JSON.parse(line));
      }
    } catch (error) {
      fail(error instanceof z.ZodError ? `its header: ${error.issues[0]?.message}` : messageOf(error));
    }
  }
  if (eventCount !== header?.encounter.eventCount)
    fail(`it has ${eventCount} events of ${header?.encounter.eventCount}`);
  return header.encounter;
}

/** The file is validated whole first, so a broken file yields no events. */
export const fightExport: StreamFormat = {
  name: 'afterlog-fight',
  recognises: (head) => HEADER.test(head.toString('utf8', 0, HEADER_BYTES)),
  async *decode(bytes) {
    const pieces = await bufferWhole(bytes, MAX_BYTES, TOO_LARGE);
    const { endReason } = await check(pieces);
    let headerLines = 1;
    for (const lines of linesOf(pieces)) {
      yield {
        events: lines
          .slice(headerLines)
          .map((line) => parseJson(line))
          .filter(hasType),
        about: { endReason },
      };
      if (lines.length > 0) headerLines = 0;
    }
  },
};
