import protobuf from 'protobufjs';
import { z } from 'zod';
import { MiB } from '../../../common/limits.js';
import type { EventInput } from '../../../events/event.js';
import { CHANNELS, type Direction, type PacketFacts, packetEvent } from '../../../events/packet.js';
import { type ByteInput, type Parser, PushParser, TruncatedInput } from '../../byte-input.js';
import { checkInflatedSize } from '../../unwrap.js';
import { inflateZstd } from '../../zstd.js';
import type { CaptureContext } from '../capture-format.js';
import { bundleSize, bundleTime, validTime } from '../ffxiv/bundle.js';
import { GameConnection } from '../ffxiv/connection.js';
import { readZip } from './zip.js';

const { root } = protobuf.parse(`syntax = "proto3";
  message VersionInfo { repeated string gameVersions = 6; string writer = 7; string writerVersion = 8; }
  message CaptureInfo { message Time { int64 seconds = 1; int32 nanos = 2; }
    string id = 1; Time start = 2; bool censored = 4; bool unclean = 5; }
  message Data { message Header { int32 channel = 1; int32 direction = 2; } Header header = 1; bytes frame = 2; }`);

const label = z.string().transform((text) => text.slice(0, 100));
const versionInfo = z.object({ gameVersions: z.array(label), writer: label, writerVersion: label });
const captureInfo = z.object({
  id: label,
  start: z.object({ seconds: z.coerce.number(), nanos: z.number() }).nullable(),
  censored: z.boolean(),
  unclean: z.boolean(),
});
/** A run of zero bytes, as a crash leaves behind, would otherwise read as one empty frame for each byte. */
const dataFrame = z
  .object({
    header: z.object({ channel: z.number(), direction: z.number() }).nullable(),
    frame: z.instanceof(Buffer).catch(Buffer.alloc(0)),
  })
  .refine(({ header, frame }) => header !== null || frame.length > 0);

const DIRECTIONS: (Direction | undefined)[] = [undefined, 'receive', 'send'];
const MAX_MESSAGE_BYTES = 2 * MiB;
/** Chronofoil itself uses a 2 MiB zstd window. */
const MAX_WINDOW_BYTES = 16 * MiB;

function* readLength(input: ByteInput): Parser<never, number> {
  let length = 0;
  for (let scale = 1; scale <= MAX_MESSAGE_BYTES; scale *= 128) {
    const byte = (yield* input.take(1)).readUInt8(0);
    length += (byte & 0x7f) * scale;
    if (byte < 0x80 && length <= MAX_MESSAGE_BYTES) return length;
  }
  throw input.malformed('of a Chronofoil entry claims over 2 MiB');
}

class ChronofoilReader {
  readonly #context: CaptureContext;
  readonly #frames = this.#messages('Data', dataFrame, (frame) => this.#packets(frame));
  readonly #zstd = new PushParser((input) => inflateZstd(input, MAX_WINDOW_BYTES));
  readonly #entries = new Map([
    ['VersionInfo', this.#messages('VersionInfo', versionInfo, (info) => this.#noteVersion(info))],
    ['CaptureInfo', this.#messages('CaptureInfo', captureInfo, (info) => this.#noteCapture(info))],
  ]);
  #hasData = false;
  #inflatedBytes = 0;
  #startedAt: number | undefined;
  #unscrambled: true | undefined;

  constructor(context: CaptureContext) {
    this.#context = context;
  }

  *content(name: string, bytes: Buffer): Generator<EventInput> {
    yield* this.#entries.get(name)?.push(bytes) ?? [];
    if (name !== 'Data') return;
    this.#hasData = true;
    for (const plain of this.#zstd.push(bytes)) {
      this.#inflatedBytes += plain.length;
      checkInflatedSize(this.#context.report.bytesRead, this.#inflatedBytes);
      yield* this.#frames.push(plain);
    }
  }

  *end(endOffset: number): Generator<EventInput> {
    if (!this.#hasData) throw new TruncatedInput(`The input ends at byte ${endOffset}, with no Data entry.`);
    for (const plain of this.#zstd.end()) yield* this.#frames.push(plain);
    yield* this.#frames.end();
  }

  /** Parses a ZIP entry as length-prefixed protobuf messages, whose type has the same name as the entry. */
  #messages<Message>(name: string, shape: z.ZodType<Message>, onMessage: (message: Message) => Iterable<EventInput>) {
    const type = root.lookupType(name);
    const checkExpansion = () => this.#context.report.checkExpansion();
    return new PushParser(function* (input): Parser<EventInput> {
      while (yield* input.nextRecord()) {
        const bytes = yield* input.take(yield* readLength(input));
        checkExpansion();
        let message: Message;
        try {
          message = shape.parse(type.decode(bytes));
        } catch {
          throw input.malformed(`of the ${name} entry is not a Chronofoil message`);
        }
        yield* onMessage(message);
      }
    });
  }

  #noteVersion({ writer, writerVersion, gameVersions }: z.infer<typeof versionInfo>): [] {
    const { info } = this.#context.report;
    info.writer = `${writer} ${writerVersion}`.trim();
    info.gameVersion = gameVersions[0];
    // The plugin undoes the game's scrambling. A proxy that writes the same format does not.
    this.#unscrambled = writer === 'Chronofoil' || undefined;
    return [];
  }

  #noteCapture({ id, start, censored, unclean }: z.infer<typeof captureInfo>): [] {
    const { report } = this.#context;
    report.info.captureId = id;
    report.info.censored = censored;
    if (unclean) report.note('The writer did not close this capture cleanly, so its end may be missing.');
    if (start) this.#startedAt = validTime(start.seconds * 1000 + Math.floor(start.nanos / 1e6));
    return [];
  }

  *#packets({ header, frame }: z.infer<typeof dataFrame>): Generator<EventInput> {
    const { report, options } = this.#context;
    const isBundle = bundleSize(frame) !== undefined;
    const time = isBundle ? bundleTime(frame) : undefined;
    const facts: PacketFacts = {
      frame: report.frame(frame.length, frame.length, time),
      channel: CHANNELS[(header?.channel ?? 0) - 1],
      direction: DIRECTIONS[header?.direction ?? 0],
      unscrambled: this.#unscrambled,
      untimed: time === undefined || undefined,
    };
    const timestamp = report.info.lastFrameAt ?? this.#startedAt;
    if (isBundle) return yield* new GameConnection(this.#context).packets(frame, facts, timestamp);
    if (facts.channel === 'lobby' && !options.includeLobby) return report.skipLobby();
    report.note('Some frames are not FFXIV bundles, and are kept as they are.');
    yield packetEvent(frame, facts, timestamp);
  }
}

export function* parseChronofoil(input: ByteInput, context: CaptureContext): Parser<EventInput> {
  const reader = new ChronofoilReader(context);
  yield* readZip(input, (name, bytes) => reader.content(name, bytes));
  yield* reader.end(input.offset);
}
