import { z } from 'zod';
import { AfterlogError, quote, quoteSome } from '../../common/errors.js';
import type { CapturedPacket } from '../../events/packet.js';
import { suits } from '../../packets/layouts/layout-catalog.js';
import { type Layout, reachableStructures } from '../../packets/layouts/layout-file.js';
import { traits } from '../arguments.js';
import { freeText, maxBytes, natural, rowCount } from '../parameters.js';
import { fitByDroppingKeys, jsonBytes } from '../results/budget.js';
import { nextCursor } from '../results/paging.js';
import { defineTool } from '../tool.js';
import type { OpenedCapture } from './opened-capture.js';
import { direction, framing } from './packet-filter.js';

/** Published as a string, because clients refuse an object schema without properties. An object is accepted too. */
export const inlineLayout = z.string().register(traits, { jsonText: true }).optional();

/** The layout that a caller names or gives as JSON, if any. `layout` takes either. */
export async function givenLayout(
  opened: OpenedCapture,
  { layout, schemaName }: { layout?: string; schemaName?: string },
) {
  const isJson = /[{[]/.test(layout ?? '');
  const catalog = await opened.layouts(isJson ? layout : undefined);
  const name = schemaName ?? (isJson ? undefined : layout);
  const [onlyInline] = catalog.inline.length === 1 ? catalog.inline : [];
  return { catalog, given: name ? catalog.named(name) : onlyInline };
}

export function opcodeMismatch({ entry, problem }: Layout, { opcode }: CapturedPacket): string | undefined {
  if (entry.opcode === undefined || opcode === undefined || entry.opcode === opcode) return problem;
  return `The layout ${quote(entry.name)} is for opcode ${entry.opcode}, and this packet has ${opcode}.`;
}

export const briefLayout = ({ entry, root }: Layout) => ({ ...entry, minimumPayloadLength: root.minimumLength });

function structureOf(layout: Layout, id: string) {
  const structure = layout.structures.get(id);
  const reachable = reachableStructures(layout);
  if (structure && reachable.has(id)) return structure;
  throw new AfterlogError(
    'not_found',
    `${quote(layout.entry.name)} has no structure ${quote(id)}. It has ${quoteSome([...reachable])}.`,
  );
}

export const packetSchema = defineTool({
  name: 'network_packet_schema',
  module: 'packets',
  description: 'List packet layouts, or show one by name. Files in layoutsFolder count at once.',
  input: {
    name: z.string().optional(),
    structureId: z.string().optional(),
    direction,
    contains: freeText().optional(),
    layout: inlineLayout,
    framing,
    cursor: natural().default(0),
    count: rowCount(30),
    maxBytes,
  },
  uses: ['packetCatalog'],
  async handler(args, { packetCatalog: { layouts, protocols } }) {
    const { name, direction, cursor, count, maxBytes } = args;
    const found = await layouts.catalog({
      inline: args.layout,
      protocol: args.framing ? await protocols.named(args.framing) : undefined,
    });
    const catalog = { ...found.describe(), layoutsFolder: layouts.folder };
    const paging = (shown: unknown[], total: number) => ({
      total,
      nextCursor: nextCursor(cursor, shown.length, total),
      catalog,
    });
    if (name) {
      const layout = found.named(name);
      const structureId = args.structureId ?? layout.entry.structure;
      const structure = structureOf(layout, structureId);
      // A single enum can be larger than a page, so list only the enums' names when their values do not fit.
      const enumsFit = jsonBytes(structure.enums) <= maxBytes / 2;
      const enums = enumsFit
        ? structure.enums
        : structure.enums.map(({ name }) => ({ name, shortened: 'raise maxBytes to see its values' }));
      const page = structure.fields.slice(cursor, cursor + count);
      return fitByDroppingKeys(page, maxBytes, ['catalog', 'packet'], (fields) => ({
        ...paging(fields, structure.fields.length),
        packet: briefLayout(layout),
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
    return fitByDroppingKeys(all.slice(cursor, cursor + count).map(briefLayout), maxBytes, ['catalog'], (packets) => ({
      ...paging(packets, all.length),
      packets,
    }));
  },
});
