import type { EventInput } from '../../../events/event.js';
import { BUNDLE_HEADER_BYTES, CHANNELS, LAYOUT, type PacketFacts, packetEvent } from '../../../events/packet.js';
import type { CaptureContext } from '../capture-format.js';
import { bundleTime, openBundle } from './bundle.js';
import { isEncrypted, segmentEvent, startsEncryption } from './segment.js';

const OODLE_NOTE =
  'Bundles compressed with Oodle, a proprietary codec, are kept but cannot be read. These sources can: ' +
  'Chronofoil .cfcap, ACT logs with the network dump on, FFXIVMon XML, the UDP forwarder and Deucalion.';

/** Turns the bundles of one connection, in either direction, into packets. */
export class GameConnection {
  readonly #context: CaptureContext;
  readonly #onLobbyPort: boolean;
  #lobby = false;
  #lastTime: number | undefined;

  constructor(context: CaptureContext, onLobbyPort = false) {
    this.#context = context;
    this.#onLobbyPort = onLobbyPort;
  }

  /** `frameTime` is used if the bundle has no time of its own. */
  *packets(bundle: Buffer, known: PacketFacts, frameTime?: number): Generator<EventInput> {
    const { report, options } = this.#context;
    const { segments, opaque } = openBundle(bundle);
    // Detect the lobby by its encryption, because the game leaves the header's connection type at 0.
    this.#lobby ||= segments.some(
      (segment) => startsEncryption(segment) || (this.#onLobbyPort && isEncrypted(segment)),
    );
    const channel = known.channel ?? (this.#lobby ? 'lobby' : CHANNELS[bundle.readUInt16LE(28) - 1]);
    report.count('bundles');
    if (channel === 'lobby' && !options.includeLobby) return report.skipLobby();

    const time = bundleTime(bundle) ?? frameTime;
    this.#lastTime = time ?? this.#lastTime;
    const facts = { ...known, channel, untimed: time === undefined || known.untimed };
    const encrypted = { ...facts, opcode: undefined, opaque: 'encrypted' };
    for (const segment of segments) {
      yield segmentEvent(segment, this.#lobby && isEncrypted(segment) ? encrypted : facts, this.#lastTime);
    }
    if (!opaque) return;
    report.note(opaque === 'oodle' ? OODLE_NOTE : 'Damaged bundles are kept whole, as opaque packets.');
    const whole = { layout: LAYOUT.bundle, payloadOffset: BUNDLE_HEADER_BYTES, segments: bundle.readUInt16LE(30) };
    yield packetEvent(bundle, { ...facts, ...whole, opaque }, this.#lastTime);
  }
}
