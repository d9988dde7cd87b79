import { z } from 'zod';
import { AfterlogError, quote } from '../../events/errors.js';
import { isData } from '../../events/event.js';
import { applyLayout } from '../../packets/apply-layout.js';
import { type LayoutCatalog, suits } from '../../packets/layout-catalog.js';
import { type Layout, reachableStructures } from '../../packets/layout-file.js';
import { mayBeScrambled, SCRAMBLING_NOTE } from '../../packets/scrambling.js';
import type { CapturedPacket } from '../../recorder/captures/captures.js';
import { fit, jsonBytes } from '../budget.js';
import { freeText, maxBytes, positive, rowCount } from '../parameters.js';
import { defineTool } from '../tool.js';
import { OpenedCapture } from './opened-capture.js';
import { direction, natural, region, sessionId } from './packet-filter.js';
import { type Naming, nextCursor, UNVERIFIED } from './views.js';

/** Published as text, since clients refuse an object without properties. An object is taken too. */
const inlineLayout = z.preprocess((value) => (isData(value) ? JSON.stringify(value) : value), z.string()).optional();

const brief = ({ entry, root }: Layout) => ({ ...entry, minimumPayloadLength: root.minimumLength });

type Choice = { layout: Layout; selection: string } | { status: string; hint?: string };

function chooseByCaller(layout: Layout, packet: CapturedPacket): Choice {
  const { name, direction } = layout.entry;
  if (direction === 'unavailable' || suits(layout, packet.direction)) return { layout, selection: 'caller_selected' };
  throw new AfterlogError(
    'invalid_argument',
    `The layout ${quote(name)} is for ${direction} packets, and this is a ${packet.direction} packet.`,
  );
}

function choose(
  catalog: LayoutCatalog,
  schemaName: string | undefined,
  packet: CapturedPacket,
  naming: Naming,
): Choice {
  const [onlyInline] = catalog.inline.length === 1 ? catalog.inline : [];
  const given = schemaName ? catalog.named(schemaName) : onlyInline;
  if (packet.opaque)
    return { status: 'unsupported_capture_layout', hint: `The payload cannot be read (${packet.opaque}).` };
  if (given) return chooseByCaller(given, packet);
  const hint = 'Give schemaName or layout.';
  const [opcodeName, ...otherNames] =
    packet.opcode === undefined ? [] : naming.label(packet.opcode, packet).opcodeNames;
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
      'JSON of a layout file, or {"fields":[{"name":"hp","type":"uint","offset":0,"length":4}]}',
    ),
    cursor: natural().default(0),
    count: rowCount(40),
    region,
    maxBytes,
  },
  uses: ['captures', 'packetCatalog'],
  async handler(args, means) {
    const { cursor, count } = args;
    const opened = await OpenedCapture.open(args, means);
    const packet = opened.packet(args.packetId);
    const catalog = await means.packetCatalog.layouts.catalog(args.layout);
    const choice = choose(catalog, args.schemaName, packet, opened.naming);
    const context = {
      packet: opened.naming.packet(packet),
      catalog: catalog.describe(),
      ...UNVERIFIED,
      conditionalDisplayApplied: false,
    };
    if ('status' in choice) return { ...choice, ...context, fields: [] };

    const { rows, ...outcome } = applyLayout(choice.layout, packet);
    const scrambled = mayBeScrambled(packet, packet.timestamp) || undefined;
    const page = rows.slice(cursor, cursor + count).map((row) => ({ ...row, mayBeScrambled: scrambled }));
    return fit(page, args.maxBytes, (fields) => ({
      ...outcome,
      nextCursor: nextCursor(cursor, fields.length, rows.length),
      selection: choice.selection,
      schema: brief(choice.layout),
      ...context,
      note: scrambled && SCRAMBLING_NOTE,
      fields,
    }));
  },
});

function structureOf(layout: Layout, id: string) {
  const structure = layout.structures.get(id);
  const reachable = reachableStructures(layout);
  if (structure && reachable.has(id)) return structure;
  throw new AfterlogError(
    'not_found',
    `${quote(layout.entry.name)} has no structure ${quote(id)}. It has ${quote([...reachable])}.`,
  );
}

export const packetSchema = defineTool({
  name: 'network_packet_schema',
  module: 'packets',
  description: 'List packet layouts, or show one by name. JSON files saved in layoutsFolder count at once.',
  input: {
    name: z.string().optional(),
    structureId: z.string().optional(),
    direction,
    contains: freeText().optional(),
    layout: inlineLayout,
    cursor: natural().default(0),
    count: rowCount(30),
    maxBytes,
  },
  uses: ['packetCatalog'],
  async handler(args, { packetCatalog: { layouts } }) {
    const { name, direction, cursor, count, maxBytes } = args;
    const found = await layouts.catalog(args.layout);
    const catalog = { ...found.describe(), layoutsFolder: layouts.folder };
    const paging = (taken: unknown[], total: number) => ({
      total,
      nextCursor: nextCursor(cursor, taken.length, total),
      catalog,
    });
    if (name) {
      const layout = found.named(name);
      const structureId = args.structureId ?? layout.entry.structure;
      const structure = structureOf(layout, structureId);
      // One enum can be larger than a page.
      const enumsFit = jsonBytes(structure.enums) <= maxBytes / 2;
      const enums = enumsFit
        ? structure.enums
        : structure.enums.map(({ name }) => ({ name, shortened: 'raise maxBytes to see its values' }));
      return fit(structure.fields.slice(cursor, cursor + count), maxBytes, (fields) => ({
        ...paging(fields, structure.fields.length),
        packet: brief(layout),
        structureId,
        definition: { ...structure, enums, fields },
      }));
    }
    if (args.structureId)
      throw new AfterlogError('invalid_argument', 'structureId needs the name of the layout that it belongs to.');
    const text = args.contains?.toLowerCase() ?? '';
    const all = found.all
      .filter((layout) => direction === 'both' || suits(layout, direction))
      .filter(({ entry }) => [entry.name, ...entry.aliases].some((alias) => alias.toLowerCase().includes(text)));
    return fit(all.slice(cursor, cursor + count).map(brief), maxBytes, (packets) => ({
      ...paging(packets, all.length),
      packets,
    }));
  },
});
