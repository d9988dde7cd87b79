import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import { FIELD_TYPES, fieldBytes, readField } from '../../packets/fields.js';
import { mayBeScrambled, SCRAMBLING_NOTE } from '../../packets/scrambling.js';
import type { CapturedPacket } from '../../recorder/captures/captures.js';
import { maxBytes, name, natural, positive, rowCount } from '../parameters.js';
import { fit, fitByDroppingKeys } from '../results/budget.js';
import { defineTool } from '../tool.js';
import { isoTime } from './labels.js';
import { OpenedCapture } from './opened-capture.js';
import { packetFilter, sessionId } from './packet-filter.js';

const MAX_FIELDS = 64;
const MAX_DECODED_BYTES = 4096;

const field = z.strictObject({
  name: name(),
  type: z.enum(FIELD_TYPES),
  offset: natural(),
  count: natural()
    .default(1)
    .transform((count) => count || 1),
  endian: z.enum(['little', 'big']).default('little'),
});

export const captureDecode = defineTool({
  name: 'network_capture_decode',
  module: 'packets',
  description:
    'Read guessed fields from one packet, or without packetId from every matching packet as a table (null: unavailable).',
  input: {
    sessionId,
    packetId: positive().optional(),
    fields: z
      .array(field)
      .refine((fields) => fields.length <= MAX_FIELDS, `at most ${MAX_FIELDS}`)
      .refine(
        (fields) => sumOf(fields, fieldBytes) <= MAX_DECODED_BYTES,
        `may cover ${MAX_DECODED_BYTES} bytes together`,
      ),
    baseOffset: natural().default(0),
    fromPayload: z
      .boolean()
      .default(false)
      .describe("Offsets skip the headers, as those of compare's spans and of layouts do"),
    ...packetFilter,
    afterId: natural().default(0),
    count: rowCount(30),
    maxBytes,
  },
  uses: ['captures', 'packetCatalog'],
  async handler(args, context) {
    const { fields, packetId, maxBytes } = args;
    const opened = await OpenedCapture.open(args, context);
    const baseOf = (packet: CapturedPacket) => args.baseOffset + (args.fromPayload ? packet.payloadOffset : 0);

    if (packetId) {
      const packet = opened.packet(packetId);
      const baseOffset = baseOf(packet);
      const scrambled = mayBeScrambled(packet, packet.timestamp);
      const rows = fields.map((field) => ({
        ...field,
        offset: baseOffset + field.offset,
        interpretation: 'caller_supplied',
        ...readField(packet.bytes, field, baseOffset),
        mayBeScrambled:
          (scrambled && baseOffset + field.offset + fieldBytes(field) > packet.payloadOffset) || undefined,
      }));
      const header = {
        packet: opened.labeler.packet(packet),
        baseOffset,
        semanticsVerified: false,
        note: scrambled ? SCRAMBLING_NOTE : undefined,
      };
      return fitByDroppingKeys(rows, maxBytes, ['packet'], (shown) => ({
        ...header,
        fieldsLeftOut: rows.length - shown.length || undefined,
        fields: shown,
      }));
    }

    const { rows, position } = await opened.page(args, (packet) => ({
      packetId: packet.packetId,
      timestamp: isoTime(packet.timestamp, packet.nanos),
      values: fields
        .map((field) => readField(packet.bytes, field, baseOf(packet)))
        .map((decoded) => (decoded.available ? decoded.value : null)),
      mayBeScrambled: mayBeScrambled(packet, packet.timestamp) || undefined,
    }));
    return fit(rows, maxBytes, (shown) => ({
      ...position(shown),
      semanticsVerified: false,
      note: shown.some((row) => row.mayBeScrambled) ? SCRAMBLING_NOTE : undefined,
      columns: fields.map(({ name }) => name),
      rows: shown,
    }));
  },
});
