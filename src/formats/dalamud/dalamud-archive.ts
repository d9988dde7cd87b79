import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import { MiB } from '../../common/limits.js';
import { malformedInput, type StreamFormat } from '../format.js';
import { bufferWhole } from '../peek.js';
import { EncounterDocument } from './encounter-document.js';

/** The plugin caps a fight at 8 MiB of compact JSON, and an export is indented. */
const MAX_DOCUMENT_BYTES = 32 * MiB;
const TOO_LARGE = `A DalamudMCP archive is at most ${MAX_DOCUMENT_BYTES / MiB} MiB after decompression. This file is larger.`;
const BATCH_EVENTS = 400;
const ROWS_PER_YIELD = 100;

const FIRST_KEY = /^\s*\{\s*"(formatVersion|coverage|buildMvid|pluginVersion|scope|packetLoss|encounter|events)"\s*:/;
const OWN_KEY = /"(coverage|buildMvid|encounter|elapsedMs)"\s*:/;

function parseDocument(content: Buffer): unknown {
  try {
    return parseJson(new TextDecoder().decode(content));
  } catch (error) {
    const reason = `This DalamudMCP archive is truncated or corrupt (${messageOf(error)}).`;
    throw malformedInput(`${reason} Copy or export it again.`);
  }
}

/** DalamudMCP's archive or export of one fight. It is validated whole first, so a broken file yields no events. */
export const dalamudArchive: StreamFormat = {
  name: 'dalamud-archive',
  recognises(head) {
    const text = new TextDecoder().decode(head);
    return FIRST_KEY.test(text) && OWN_KEY.test(text);
  },
  async *decode(bytes) {
    const pieces = await bufferWhole(bytes, MAX_DOCUMENT_BYTES, TOO_LARGE);
    const document = new EncounterDocument(parseDocument(Buffer.concat(pieces)));
    while (document.readRows(ROWS_PER_YIELD)) await setImmediate();
    const { events, problems, notes } = document.decode();
    for (let start = 0; start < events.length; start += BATCH_EVENTS) {
      yield { events: events.slice(start, start + BATCH_EVENTS), ...(start === 0 && { problems, notes }) };
    }
  },
};
