import { SaxesParser } from 'saxes';
import { AfterlogError, quote } from '../../../common/errors.js';
import { KiB, LIMITS } from '../../../common/limits.js';
import type { EventInput } from '../../../events/event.js';
import {
  type Direction,
  MAX_NOTE_LENGTH,
  type PacketFacts,
  parseHex,
  SEGMENT_HEADER_BYTES,
} from '../../../events/packet.js';
import { type ByteInput, CutShort, type Parser } from '../../byte-input.js';
import type { Reading } from '../capture-format.js';
import { realTime } from '../ffxiv/bundle.js';
import { segmentEvent } from '../ffxiv/segment.js';

/** The text of a `PacketEntry`'s children, by name. */
type Entry = Map<string, string>;

const KEPT = new Set(['Data', 'Direction', 'Connection', 'HeaderEpoch', 'PacketUnixTime', 'Note']);
const DIRECTION = new Map<unknown, Direction>([
  ['S', 'receive'],
  ['C', 'send'],
]);

function* packetOf(entry: Entry, { report, options }: Reading): Generator<EventInput> {
  const segment = parseHex(entry.get('Data') ?? '');
  const time = realTime(Number(entry.get('HeaderEpoch'))) ?? realTime(Number(entry.get('PacketUnixTime')) * 1000);
  const frame = report.frame(segment?.length ?? 0, segment?.length ?? 0, time);
  if (!segment || segment.length < SEGMENT_HEADER_BYTES) {
    return report.problem(`Data must be the hex of a whole segment, not ${quote(entry.get('Data') ?? '')}.`);
  }
  const lobby = entry.get('Connection') === 'Lobby';
  if (lobby && !options.includeLobby) return report.skipLobby();
  const facts: PacketFacts = {
    frame,
    direction: DIRECTION.get(entry.get('Direction')),
    channel: lobby ? 'lobby' : undefined,
    note: entry.get('Note')?.slice(0, MAX_NOTE_LENGTH) || undefined,
    untimed: time === undefined || undefined,
  };
  yield segmentEvent(segment, facts, report.info.lastFrameAt);
}

/** Collects entries as their XML is written to it. */
class EntryParser {
  readonly xml = new SaxesParser();
  readonly entries: Entry[] = [];
  complete = false;
  error: Error | undefined;
  /** Where the last entry ended, in characters. The parser holds all that it read since. */
  entryEnd = 0;
  #entry: Entry = new Map();
  #text = '';

  constructor() {
    const addText = (text: string) => {
      this.#text += text;
    };
    this.xml.on('text', addText);
    this.xml.on('cdata', addText);
    this.xml.on('opentag', () => {
      this.#text = '';
    });
    this.xml.on('closetag', ({ name }) => this.#close(name));
    this.xml.on('error', (error) => {
      this.error ??= error;
    });
  }

  #close(name: string): void {
    if (this.error) return;
    if (KEPT.has(name)) this.#entry.set(name, this.#text.trim());
    if (name === 'Capture') this.complete = true;
    if (name !== 'PacketEntry') return;
    this.entries.push(this.#entry);
    this.#entry = new Map();
    this.entryEnd = this.xml.position;
  }
}

export function* parseXml(input: ByteInput, reading: Reading): Parser<EventInput> {
  const parser = new EntryParser();
  const decoder = new TextDecoder();
  let written = 0;
  while (yield* input.has(1)) {
    const text = decoder.decode(yield* input.takeSome(64 * KiB), { stream: true });
    parser.xml.write(text);
    written += text.length;
    for (const entry of parser.entries.splice(0)) yield* packetOf(entry, reading);
    if (parser.error) {
      const message = `The XML is damaged at ${parser.error.message} The packets before that are kept.`;
      throw new AfterlogError('malformed_input', message);
    }
    if (written - parser.entryEnd > LIMITS.lineBytes) {
      throw new AfterlogError(
        'limit_exceeded',
        `The PacketEntry at line ${parser.xml.line} is over the limit of 1 MiB.`,
      );
    }
  }
  if (!parser.complete) throw new CutShort(`The input ends at byte ${input.offset}, before </Capture>.`);
}
