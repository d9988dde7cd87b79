import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import { AfterlogError, quote, quoteSome } from '../../common/errors.js';
import type { Data } from '../../events/event.js';
import type { CapturedPacket } from '../../events/packet.js';
import { fieldBytes, readField, WRITTEN_TYPES } from '../../packets/fields.js';
import { applyLayout, columnsOf, recordOf } from '../../packets/layouts/apply-layout.js';
import { suits } from '../../packets/layouts/layout-catalog.js';
import type { Layout } from '../../packets/layouts/layout-file.js';
import { mayBeScrambled, SCRAMBLING_NOTE } from '../../packets/scrambling.js';
import { parseWhere } from '../../query/comparisons.js';
import { select } from '../../query/filter.js';
import { dataPath } from '../../query/paths.js';
import { fixedTypeFilter, maxBytes, name, natural, positive, rowCount } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { defineTool } from '../tool.js';
import { isoTime } from './labels.js';
import { OpenedCapture } from './opened-capture.js';
import { NEEDS_FRAMING, packetFilter, sessionId } from './packet-filter.js';
import { givenLayout, inlineLayout, opcodeMismatch } from './packet-schema.js';

const MAX_FIELDS = 64;
const MAX_DECODED_BYTES = 4096;

const field = z.strictObject({
  name: name(),
  type: z.enum(WRITTEN_TYPES),
  offset: natural(),
  count: natural()
    .default(1)
    .transform((count) => count || 1),
  endian: z.enum(['little', 'big']).default('little'),
  afterHeader: z.boolean().optional(),
  divisor: z.number().refine(Boolean, 'cannot be 0').optional(),
});

const input = {
  sessionId,
  packetId: positive().optional(),
  fields: z
    .array(field)
    .refine((fields) => fields.length <= MAX_FIELDS, `at most ${MAX_FIELDS}`)
    .refine((fields) => sumOf(fields, fieldBytes) <= MAX_DECODED_BYTES, `may cover ${MAX_DECODED_BYTES} bytes together`)
    .optional(),
  layout: inlineLayout.describe("A saved layout's name, instead of fields"),
  where: fixedTypeFilter.where.describe('On the fields: hp < 500'),
  baseOffset: natural().default(0),
  fromPayload: z.boolean().default(false).describe("Offsets skip a frame's headers, as in compare and layouts"),
  ...packetFilter,
  afterId: natural().default(0),
  count: rowCount(30),
  maxBytes,
};

type Args = z.output<z.ZodObject<typeof input>>;
type Field = z.output<typeof field>;

const baseOf = (packet: CapturedPacket, args: Args) => args.baseOffset + (args.fromPayload ? packet.payloadOffset : 0);

/** The field's value, with its offset in the packet. */
function read(packet: CapturedPacket, field: Field, args: Args) {
  const base = baseOf(packet, args) + (field.afterHeader ? (packet.headerLength ?? 0) : 0);
  const found = readField(packet.bytes, field, base);
  const isScaled = found.available && typeof found.value === 'number' && field.divisor;
  return { offset: base + field.offset, ...found, ...(isScaled && { value: Number(found.value) / isScaled }) };
}

/** The caller's layout, or without one the saved layout of the one opcode that the filter asks for. */
async function layoutFor(opened: OpenedCapture, args: Args, packet?: CapturedPacket): Promise<Layout> {
  const { catalog, given } = await givenLayout(opened, args);
  const opcode = packet?.opcode ?? (args.opcodes?.length === 1 ? args.opcodes[0] : undefined);
  const direction = packet?.direction ?? (args.direction === 'both' ? undefined : args.direction);
  const found = given ? [given] : catalog.forKind({ opcode, opcodeName: args.opcodeName, direction });
  if (found[0] && found.length === 1) return found[0];
  const names = catalog.all.map(({ entry }) => entry.name).reverse();
  throw new AfterlogError(
    'invalid_argument',
    `Give fields or a layout.${names[0] ? ` The saved ones are ${quoteSome(names)}.` : ''}`,
  );
}

async function decodeOne(opened: OpenedCapture, packet: CapturedPacket, args: Args) {
  const scrambled = mayBeScrambled(packet, packet.timestamp);
  const layout = args.fields ? undefined : await layoutFor(opened, args, packet);
  const supplied = (args.fields ?? []).map((field) => {
    const found = read(packet, field, args);
    const mayBeScrambled = (scrambled && found.offset + fieldBytes(field) > packet.payloadOffset) || undefined;
    return { ...field, interpretation: 'caller_supplied', ...found, mayBeScrambled };
  });
  const rows = layout ? applyLayout(layout, packet).rows : supplied;
  const header = {
    packet: opened.labeler.packet(packet),
    baseOffset: baseOf(packet, args),
    semanticsVerified: false,
    note: opened.remarks(layout && opcodeMismatch(layout, packet), scrambled && SCRAMBLING_NOTE).note,
  };
  const reply = (shown: (typeof rows)[number][]) => ({
    ...header,
    fieldsLeftOut: rows.length - shown.length || undefined,
    fields: shown,
  });
  return fitByDroppingKeys([...rows], args.maxBytes, ['packet'], reply);
}

/** The comparisons of the one filter, on decoded fields. */
function whereTest(where: string[] | undefined, columns: string[]): (data: Data) => boolean {
  if (!where) return () => true;
  const unknown = where.map(parseWhere).find(({ path }) => !dataPath(path).fields.some((key) => columns.includes(key)));
  if (unknown)
    throw new AfterlogError(
      'invalid_argument',
      `where has ${quote(unknown.path)}, but the fields are ${quoteSome(columns)}.`,
    );
  const { matches } = select({ where });
  return (data) => matches({ id: 0, timestamp: 0, source: '', kind: 'packet', type: 'packet', data });
}

/** Why a comparison may have let no row pass. */
function whereAdvice(where: string[] = []): string | undefined {
  for (const { path, operator, operand } of where.map(parseWhere)) {
    const number = Number(operand);
    if (/^[<>]/.test(operator) && Number.isNaN(number))
      return `${quote(operand)} is no number, so ${path} was compared as text.`;
    if (operator === '=' && number % 1) return `A float is seldom exactly ${operand}. Give a range instead.`;
  }
  return undefined;
}

async function decodeTable(opened: OpenedCapture, args: Args) {
  const { fields = [] } = args;
  const layout = args.fields ? undefined : await layoutFor(opened, args);
  const columns = layout ? columnsOf(layout) : fields.map(({ name }) => name);
  const passes = whereTest(args.where, columns);
  const valuesOf = (packet: CapturedPacket): unknown[] => {
    const record = layout && recordOf(layout, packet);
    if (record) return columns.map((column) => record[column]);
    return fields.map((field) => read(packet, field, args)).map((found) => (found.available ? found.value : undefined));
  };
  const opcode = layout?.entry.opcode;
  const kinds = new Set<number | undefined>();
  let hasOpcodes = false;
  const { rows, position } = await opened.page(args, (packet) => {
    hasOpcodes ||= packet.opcode !== undefined;
    if (layout && !(suits(layout, packet.direction) && (opcode ?? packet.opcode) === packet.opcode)) return undefined;
    const values = valuesOf(packet);
    if (!passes(Object.fromEntries(columns.map((column, index) => [column, values[index]])))) return undefined;
    kinds.add(packet.opcode);
    return {
      packetId: packet.packetId,
      timestamp: isoTime(packet.timestamp, packet.nanos),
      values: values.map((value) => value ?? null),
      mayBeScrambled: mayBeScrambled(packet, packet.timestamp) || undefined,
    };
  });
  const lacksOpcodes = opcode !== undefined && !hasOpcodes && args.afterId === 0 && !args.opcodes;
  return fitByDroppingKeys(rows, args.maxBytes, ['damage'], (shown) => ({
    ...position(shown),
    semanticsVerified: false,
    ...opened.remarks(
      layout?.problem,
      shown.some((row) => row.mayBeScrambled) && SCRAMBLING_NOTE,
      lacksOpcodes && `The layout is for opcode ${opcode}, and these packets have none. ${NEEDS_FRAMING}`,
      shown.some(({ values }) => values.includes(null)) &&
        'null is a field that cannot be read: give a packetId to see why.',
      rows.length === 0 && whereAdvice(args.where),
      kinds.size > 1 && 'These rows are of several opcodes. Give opcodes for one kind.',
    ),
    columns,
    rows: shown,
  }));
}

export const captureDecode = defineTool({
  name: 'network_capture_decode',
  module: 'packets',
  description: 'Read fields from packetId, or from every matching packet as a table (null: unavailable).',
  input,
  aliases: { schemaName: 'layout' },
  uses: ['captures', 'packetCatalog'],
  async handler(args, context) {
    if (args.fields && args.layout) throw new AfterlogError('invalid_argument', 'Give fields or a layout, not both.');
    if (args.packetId && args.where)
      throw new AfterlogError('invalid_argument', 'where picks the rows of a table, so it cannot go with packetId.');
    const opened = await OpenedCapture.open(args, context);
    return args.packetId ? decodeOne(opened, await opened.packet(args.packetId), args) : decodeTable(opened, args);
  },
});
