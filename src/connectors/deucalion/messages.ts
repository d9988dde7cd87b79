import { LIMITS } from '../../common/limits.js';
import type { EventInput } from '../../events/event.js';
import { type Channel, MAX_PACKET_BYTES, SEGMENT_HEADER_BYTES } from '../../events/packet.js';
import { ipcSegment, segmentEvent } from '../../formats/packets/ffxiv/segment.js';
import { sourceFailure } from '../net/peer.js';

const HEADER_BYTES = 9;
const OPERATION = { text: 0, ping: 1, received: 3, sent: 4, filter: 5, otherReceived: 6, otherSent: 7 };
/** Indexed by Deucalion's channel number. */
const CHANNEL_ORDER: Channel[] = ['lobby', 'zone', 'chat'];
const GREETING_CHANNEL = 9000;
const SENT_BITS_SHIFT = 3;
/** Two actors, the time and the IPC header. */
const IPC_PREFIX_BYTES = 32;

/** The only message that Afterlog sends. Other operations would install hooks, or unload Deucalion for all clients. */
export function filterMessage(channels: Channel[]): Buffer {
  const received = channels.reduce((mask, channel) => mask | (1 << CHANNEL_ORDER.indexOf(channel)), 0);
  const message = Buffer.alloc(HEADER_BYTES);
  message.writeUInt32LE(HEADER_BYTES, 0);
  message.writeUInt8(OPERATION.filter, 4);
  message.writeUInt32LE(received | (received << SENT_BITS_SHIFT), 5);
  return message;
}

export class MessageSplitter {
  #pieces: Buffer[] = [];
  #heldBytes = 0;
  #neededBytes = HEADER_BYTES;

  /** Throws on an impossible length, because the protocol has no marker from which to resynchronise. */
  *push(piece: Buffer): Generator<Buffer> {
    this.#pieces.push(piece);
    this.#heldBytes += piece.length;
    if (this.#heldBytes < this.#neededBytes) return;
    let rest = Buffer.concat(this.#pieces);
    for (;;) {
      const length = rest.length < HEADER_BYTES ? HEADER_BYTES : rest.readUInt32LE(0);
      if (length < HEADER_BYTES || length > LIMITS.requestBytes) {
        throw sourceFailure(`The pipe announced a message of ${length} bytes, which Deucalion never sends.`);
      }
      [this.#pieces, this.#heldBytes, this.#neededBytes] = [[rest], rest.length, length];
      if (rest.length < length) return;
      yield rest.subarray(0, length);
      rest = rest.subarray(length);
    }
  }
}

/** The text of the message, if it is a greeting. */
export function greetingIn(message: Buffer): string | undefined {
  const isGreeting = message.readUInt8(4) === OPERATION.text && message.readUInt32LE(5) === GREETING_CHANNEL;
  return isGreeting ? message.toString('utf8', HEADER_BYTES) : undefined;
}

/** Throws if the message is malformed. Returns no event unless it holds a packet on a wanted channel. */
export function decodeMessage(message: Buffer, wanted: Channel[], unscrambled: true | undefined): EventInput[] {
  const operation = message.readUInt8(4);
  const channel = CHANNEL_ORDER[message.readUInt32LE(5)];
  const data = message.subarray(HEADER_BYTES);
  if (operation === OPERATION.text || operation === OPERATION.ping) return [];
  const isIpc = operation === OPERATION.received || operation === OPERATION.sent;
  const isOther = operation === OPERATION.otherReceived || operation === OPERATION.otherSent;
  if (!(isIpc || isOther) || !channel) throw sourceFailure('its operation or channel is unknown');
  if (data.length < (isIpc ? IPC_PREFIX_BYTES : SEGMENT_HEADER_BYTES)) throw sourceFailure('it lacks a whole header');
  if (data.length > MAX_PACKET_BYTES) throw sourceFailure(`it is larger than ${MAX_PACKET_BYTES} bytes`);
  if (!wanted.includes(channel)) return [];

  const direction = operation === OPERATION.sent || operation === OPERATION.otherSent ? 'send' : 'receive';
  if (isOther) return [segmentEvent(data, { direction, channel })];
  const segment = ipcSegment(data.readUInt32LE(0), data.readUInt32LE(4), data.subarray(16));
  return [segmentEvent(segment, { direction, channel, unscrambled }, Number(data.readBigUInt64LE(8)) || undefined)];
}
