import { z } from 'zod';
import { AfterlogError, quote } from '../../common/errors.js';
import type { CapturedPacket } from '../../events/packet.js';
import { applyLayout } from '../../packets/layouts/apply-layout.js';
import { type LayoutCatalog, suits } from '../../packets/layouts/layout-catalog.js';
import type { Layout } from '../../packets/layouts/layout-file.js';
import { mayBeScrambled, SCRAMBLING_NOTE } from '../../packets/scrambling.js';
import { maxBytes, natural, positive, rowCount } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { nextCursor } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { type Labeler, UNVERIFIED } from './labels.js';
import { OpenedCapture } from './opened-capture.js';
import { framing, region, sessionId } from './packet-filter.js';
import { briefLayout, givenLayout, inlineLayout, opcodeMismatch } from './packet-schema.js';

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
  given: Layout | undefined,
  packet: CapturedPacket,
  labeler: Labeler,
): LayoutChoice {
  if (packet.opaque)
    return { status: 'unsupported_capture_layout', hint: `The payload cannot be read (${packet.opaque}).` };
  if (given) return checkCallersLayout(given, packet);
  const hint = 'Give schemaName or layout; network_capture_compare and network_capture_decode help to work one out.';
  const [opcodeName, ...otherNames] =
    packet.opcode === undefined ? [] : labeler.label(packet.opcode, packet).opcodeNames;
  const kind = { ...packet, opcodeName: otherNames.length > 0 ? undefined : opcodeName };
  const [layout, ...others] = catalog.forKind(kind);
  if (others.length > 0) return { status: 'ambiguous_schema', hint };
  if (layout) return { layout, selection: layout.entry.opcode === undefined ? 'opcode_name_alias' : 'opcode' };
  if (!opcodeName) return { status: 'opcode_name_unavailable', hint };
  return { status: otherNames.length > 0 ? 'ambiguous_opcode' : 'schema_unavailable', hint };
}

export const captureParse = defineTool({
  name: 'network_capture_parse',
  module: 'packets',
  description: "Read a packet's payload by schemaName, an inline layout, or its opcode's.",
  input: {
    sessionId,
    packetId: positive(),
    schemaName: z.string().optional(),
    layout: inlineLayout.describe('JSON of a layout file, or {"fields":[…]} as in decode'),
    cursor: natural().default(0),
    count: rowCount(40),
    framing,
    region,
    maxBytes,
  },
  uses: ['captures', 'packetCatalog'],
  async handler(args, context) {
    const { cursor, count } = args;
    const opened = await OpenedCapture.open(args, context);
    const packet = await opened.packet(args.packetId);
    const { catalog, given } = await givenLayout(opened, args);
    const choice = chooseLayout(catalog, given, packet, opened.labeler);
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
      note: opened.remarks(opcodeMismatch(choice.layout, packet), scrambled && SCRAMBLING_NOTE).note,
      fields,
    }));
  },
});
