import { z } from 'zod';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { isData } from '../../events/event.js';
import { NUMBER_TYPES } from '../../packets/framing/framing.js';
import { type MessageKind, PROTOCOL_NAME, PROTOCOL_NAME_RULE } from '../../packets/framing/protocol.js';
import { traits } from '../arguments.js';
import { natural, positive } from '../parameters.js';
import { defineTool } from '../tool.js';

const KINDS_SHOWN = 30;

const CHANGES_SHOWN = 3;

const isAbout = (given: unknown, { opcode, name }: MessageKind) =>
  isData(given) && (given.opcode === undefined ? given.name === name : Number(given.opcode) === opcode);

function parseMessages(text: string): unknown[] {
  try {
    return [JSON.parse(text)].flat();
  } catch (error) {
    throw new AfterlogError('invalid_argument', `messages is not JSON: ${messageOf(error)}.`);
  }
}

export const protocolSave = defineTool({
  name: 'network_protocol_save',
  module: 'packets',
  description:
    "Save a protocol, to give as framing. Only what is given changes. A message's size is the end of its length field + the value + lengthAdjust. Offsets count from its first byte, a varint as one.",
  input: {
    name: z
      .string()
      .trim()
      .normalize()
      .refine((name) => PROTOCOL_NAME.test(name), `must be ${PROTOCOL_NAME_RULE}`),
    port: positive().optional(),
    lengthOffset: natural().optional(),
    lengthType: z.enum(NUMBER_TYPES).optional(),
    lengthAdjust: z.int().optional(),
    opcodeOffset: natural().optional(),
    opcodeType: z.enum(NUMBER_TYPES).optional(),
    delimiter: z.string().register(traits, { blankText: true }).optional().describe('Hex'),
    datagram: z.boolean().optional(),
    maxMessageBytes: positive().optional(),
    messages: z
      .string()
      .register(traits, { jsonText: true })
      .optional()
      .describe(
        'JSON: [{opcode, name, direction?, fields as in decode, or with after: a field, lengthPrefix}]. remove:true drops one',
      ),
  },
  aliases: { framing: 'name', layouts: 'messages' },
  uses: ['protocolFiles'],
  async handler({ name, messages, ...framing }, { protocolFiles }) {
    // A framing from network_capture_discover may be passed on whole, and there `messages` is a count.
    const kinds = messages === undefined || /^\d+$/.test(messages) ? undefined : parseMessages(messages);
    const { path, protocol } = await protocolFiles.save(name, { ...framing, messages: kinds });
    const all = protocol.messages;
    const changed = all.filter((kind) => kinds?.some((given) => isAbout(given, kind)));
    return {
      name: protocol.name,
      ...protocol.framing,
      path,
      layouts: protocol.layouts.slice(-KINDS_SHOWN).map(({ entry }) => entry.name),
      changed: kinds && changed.slice(0, CHANGES_SHOWN),
      moreChanged: changed.slice(CHANGES_SHOWN).length || undefined,
      namedOpcodes: all.filter((kind) => kind.name && kind.opcode !== undefined).length,
    };
  },
});
