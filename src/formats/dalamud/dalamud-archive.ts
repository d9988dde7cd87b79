import { setImmediate } from 'node:timers/promises';
import { AfterlogError, messageOf } from '../../events/errors.js';
import { MiB } from '../../events/limits.js';
import type { StreamFormat } from '../format.js';
import { EncounterDocument } from './encounter-document.js';

/** The plugin caps a fight at 8 MiB of compact JSON, and an export is indented. */
const MAX_DOCUMENT_BYTES = 32 * MiB;
const BATCH_EVENTS = 400;
const ROWS_PER_TURN = 100;

const FIRST_KEY = /^\s*\{\s*"(formatVersion|coverage|buildMvid|pluginVersion|scope|packetLoss|encounter|events)"\s*:/;
const OWN_KEY = /"(coverage|buildMvid|encounter|elapsedMs)"\s*:/;

async function readWhole(bytes: AsyncIterable<Buffer>): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let length = 0;
  for await (const piece of bytes) {
    length += piece.length;
    if (length > MAX_DOCUMENT_BYTES) {
      const limit = `${MAX_DOCUMENT_BYTES / MiB} MiB after decompression`;
      throw new AfterlogError(
        'limit_exceeded',
        `A DalamudMCP recording is at most ${limit}. This file is not one that it wrote.`,
      );
    }
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

function parseJson(content: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(content));
  } catch (error) {
    const fault = `This DalamudMCP recording is truncated or corrupt (${messageOf(error)}).`;
    throw new AfterlogError('malformed_input', `${fault} Copy or export it again.`);
  }
}

/** DalamudMCP's archive or export of one fight. It is checked whole first, so a broken one yields nothing. */
export const dalamudArchive: StreamFormat = {
  name: 'dalamud-archive',
  recognises(head) {
    const text = new TextDecoder().decode(head);
    return FIRST_KEY.test(text) && OWN_KEY.test(text);
  },
  async *decode(bytes) {
    const document = new EncounterDocument(parseJson(await readWhole(bytes)));
    while (document.readRows(ROWS_PER_TURN)) await setImmediate();
    const { events, problems, notes } = document.decode();
    for (let start = 0; start < events.length; start += BATCH_EVENTS) {
      yield { events: events.slice(start, start + BATCH_EVENTS), ...(start === 0 && { problems, notes }) };
    }
  },
};
