import { quote } from '../../common/errors.js';
import type { EventInput } from '../../events/event.js';
import { SEGMENT_HEADER_BYTES } from '../../events/packet.js';
import { malformedInput } from '../format.js';
import { segmentEvent } from './ffxiv/segment.js';

/** Decodes ACT line type 252: a server segment as 32-bit hex words. `words` are the fields between time and hash. */
export function decodeActPacketLine(words: string[], timestamp: number): EventInput {
  const filled = words.filter((word) => word !== '');
  const bad = filled.find((word) => !/^[\da-f]{8}$/i.test(word));
  if (bad !== undefined) {
    throw malformedInput(`A packet line holds words of 8 hex digits, not ${quote(bad)}.`);
  }
  const bytes = Buffer.from(filled.join(''), 'hex').swap32();
  const size = bytes.length < SEGMENT_HEADER_BYTES ? 0 : bytes.readUInt32LE(0);
  if (size < SEGMENT_HEADER_BYTES) {
    throw malformedInput('A packet line starts with a segment header of four words.');
  }
  // The last word is padded when the size is not a multiple of 4.
  return segmentEvent(bytes.subarray(0, size), { direction: 'receive' }, timestamp);
}
