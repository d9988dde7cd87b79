import { z } from 'zod';
import { AfterlogError, quote } from '../../common/errors.js';
import { applyLayout } from '../../packets/apply-layout.js';
import { type LayoutCatalog, suits } from '../../packets/layout-catalog.js';
import type { Layout } from '../../packets/layout-file.js';
import { mayBeScrambled, SCRAMBLING_NOTE } from '../../packets/scrambling.js';
import type { CapturedPacket } from '../../recorder/captures/captures.js';
import { maxBytes, natural, positive, rowCount } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { nextCursor } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { type Labeler, UNVERIFIED } from './labels.js';
import { OpenedCapture } from './opened-capture.js';
import { region, sessionId } from './packet-filter.js';
import { briefLayout, inlineLayout } from './packet-schema.js';

type LayoutChoice = { layout: Layout; selection: string } | { status: string; hint?: string };

function checkCallersLayout(layout: Layout, packet: CapturedPacket): LayoutChoice {
  const { name, direction } = layout.entry;
  if (direction === 'unavailable' || suits(layout, packet.direction)) return { layout, selection: 'caller_selected' };
  throw new AfterlogError(
    'invalid_argument',
    `The layout ${quote(name)} is for ${direction} packets, and this is a ${packet.direction} packet.`,
  );
}

function chooseLayout(
  catalog: LayoutCatalog,
  schemaName: string | undefined,
  packet: CapturedPacket,
  labeler: Labeler,
): LayoutChoice {
  const [onlyInline] = catalog.inline.length === 1 ? catalog.inline : [];
  const given = schemaName ? catalog.named(schemaName) : onlyInline;
  if (packet.opaque)
    return { status: 'unsupported_capture_layout', hint: `The payload cannot be read (${packet.opaque}).` };
  if (given) return checkCallersLayout(given, packet);
  const hint = 'Give schemaName or layout; network_capture_compare and network_capture_decode help to work one out.';
  const [opcodeName, ...otherNames] =
    packet.opcode === undefined ? [] : labeler.label(packet.opcode, packet).opcodeNames;
  if (!opcodeName) return { status: 'opcode_name_unavailable', hint };
  if (otherNames.length > 0) return { status: 'ambiguous_opcode', hint };
  const [layout, ...others] = catalog.forOpcode(opcodeName, packet.direction);
  if (!layout) return { status: 'schema_unavailable', hint };
  return others.length > 0 ? { status: 'ambiguous_schema', hint } : { layout, selection: 'opcode_name_alias' };
}

export const captureParse = defineTool({
  name: 'network_capture_parse',
  module: 'packets',
  description: "Read a packet's payload by a layout: schemaName, an inline layout, or the one for its opcode's name.",
  input: {
    sessionId,
    packetId: positive(),
    schemaName: z.string().optional(),
    layout: inlineLayout.describe(
      'JSON of a layout file, or {"fields":[{"name":"hp","type":"u32","offset":0}]} with fields as in decode',
    ),
    cursor: natural().default(0),
    count: rowCount(40),
    region,
    maxBytes,
  },
  uses: ['captures', 'packetCatalog'],
  async handler(args, context) {
    const { cursor, count } = args;
    const opened = await OpenedCapture.open(args, context);
    const packet = opened.packet(args.packetId);
    const catalog = await context.packetCatalog.layouts.catalog(args.layout);
    const choice = chooseLayout(catalog, args.schemaName, packet, opened.labeler);
    const header = {
      packet: opened.labeler.packet(packet),
      catalog: catalog.describe(),
      ...UNVERIFIED,
      conditionalDisplayApplied: false,
    };
    if ('status' in choice) {
      return fitByDroppingKeys([], args.maxBytes, ['catalog', 'packet'], (fields) => ({
        ...choice,
        ...header,
        fields,
      }));
    }

    const { rows, ...outcome } = applyLayout(choice.layout, packet);
    const scrambled = mayBeScrambled(packet, packet.timestamp) || undefined;
    const page = rows.slice(cursor, cursor + count).map((row) => ({ ...row, mayBeScrambled: scrambled }));
    return fitByDroppingKeys(page, args.maxBytes, ['catalog', 'packet', 'schema', 'note'], (fields) => ({
      ...outcome,
      nextCursor: nextCursor(cursor, fields.length, rows.length),
      selection: choice.selection,
      schema: briefLayout(choice.layout),
      ...header,
      note: scrambled && SCRAMBLING_NOTE,
      fields,
    }));
  },
});
