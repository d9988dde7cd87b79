import { SaxesParser } from 'saxes';
import { AfterlogError, quote } from '../../common/errors.js';
import { KiB, LIMITS } from '../../common/limits.js';
import type { EventInput } from '../../events/event.js';
import {
  type Direction,
  MAX_NOTE_LENGTH,
  type PacketFacts,
  parseHex,
  SEGMENT_HEADER_BYTES,
} from '../../events/packet.js';
import { type ByteInput, type Parser, TruncatedInput } from '../byte-input.js';
import { malformedInput } from '../format.js';
import type { CaptureContext } from './capture-format.js';
import { validTime } from './ffxiv/bundle.js';
import { segmentEvent } from './ffxiv/segment.js';

/** The text of a `PacketEntry`'s children, by name. */
type PacketEntry = Map<string, string>;

const USED_ELEMENTS = new Set(['Data', 'Direction', 'Connection', 'HeaderEpoch', 'PacketUnixTime', 'Note']);
const DIRECTION = new Map<unknown, Direction>([
  ['S', 'receive'],
  ['C', 'send'],
]);

function* packetOf(entry: PacketEntry, { report, options }: CaptureContext): Generator<EventInput> {
  const segment = parseHex(entry.get('Data') ?? '');
  const time = validTime(Number(entry.get('HeaderEpoch'))) ?? validTime(Number(entry.get('PacketUnixTime')) * 1000);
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

/** Collects `PacketEntry` elements from the text written to `xml`. */
class EntryParser {
  readonly xml = new SaxesParser();
  readonly entries: PacketEntry[] = [];
  complete = false;
  error: Error | undefined;
  /** The character offset at which the last element ended. The XML parser buffers the text after it. */
  entryEnd = 0;
  #entry: PacketEntry = new Map();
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
    if (USED_ELEMENTS.has(name)) this.#entry.set(name, this.#text.trim());
    if (name === 'Capture') this.complete = true;
    if (name !== 'PacketEntry') return;
    this.entries.push(this.#entry);
    this.#entry = new Map();
    this.entryEnd = this.xml.position;
  }
}

export function* parseXml(input: ByteInput, context: CaptureContext): Parser<EventInput> {
  const parser = new EntryParser();
  const decoder = new TextDecoder();
  let written = 0;
  while (yield* input.has(1)) {
    const text = decoder.decode(yield* input.takeSome(64 * KiB), { stream: true });
    parser.xml.write(text);
    written += text.length;
    for (const entry of parser.entries.splice(0)) yield* packetOf(entry, context);
    if (parser.error) {
      const message = `The XML is damaged at ${parser.error.message} The packets before that are kept.`;
      throw malformedInput(message);
    }
    if (written - parser.entryEnd > LIMITS.lineBytes) {
      const message = `The PacketEntry at line ${parser.xml.line} is over the limit of 1 MiB.`;
      throw new AfterlogError('limit_exceeded', message);
    }
  }
  if (!parser.complete) throw new TruncatedInput(`The input ends at byte ${input.offset}, before </Capture>.`);
}
