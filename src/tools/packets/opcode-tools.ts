import { z } from 'zod';
import { quote, quoteSome } from '../../common/errors.js';
import { CHANNELS, DIRECTIONS } from '../../events/packet.js';
import { freeText, maxBytes, natural, rowCount } from '../parameters.js';
import { fitByDroppingKeys } from '../results/budget.js';
import { nextCursor } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { Labeler, opcodeCatalog } from './labels.js';
import { direction, framing, opcodeList, region } from './packet-filter.js';

function whyNoNames({ mapping: { available, region, regions } }: Labeler, filePath: string): string | undefined {
  if (available) return undefined;
  if (regions) return `The opcode table has no region ${quote(region)}. Give one of ${quoteSome(regions)} as region.`;
  return `There is no opcode table. Save the opcodes.json of FFXIVOpcodes as ${filePath}, or have the owner run network_opcode_refresh.`;
}

export const opcodeLookup = defineTool({
  name: 'network_opcode_lookup',
  module: 'packets',
  description:
    'Opcode names of FFXIV (unverified: patches renumber them) or of a framing, by number or part of a name.',
  input: {
    region: region.describe('CN, Global, KR or TW'),
    framing,
    channel: z.enum(CHANNELS).default('zone'),
    direction,
    opcodes: opcodeList,
    contains: freeText().optional(),
    cursor: natural().default(0),
    count: rowCount(30),
    maxBytes,
  },
  uses: ['packetCatalog'],
  async handler(args, { packetCatalog: { opcodes, protocols } }) {
    const { channel, cursor, count } = args;
    const protocol = args.framing ? await protocols.named(args.framing) : undefined;
    const labeler = await Labeler.of(opcodes, { region: args.region, protocol });
    const text = args.contains?.toLowerCase();
    const all = DIRECTIONS.filter((direction) => args.direction === 'both' || args.direction === direction)
      .flatMap((direction) => {
        const numbers = new Set(args.opcodes ?? labeler.names?.opcodes(channel, direction));
        return [...numbers].map((opcode) => ({ direction, ...labeler.label(opcode, { channel, direction }) }));
      })
      .filter(({ opcodeNames }) => !text || opcodeNames.some((name) => name.toLowerCase().includes(text)));
    return fitByDroppingKeys(all.slice(cursor, cursor + count), args.maxBytes, ['mapping'], (entries) => ({
      count: entries.length,
      total: all.length,
      nextCursor: nextCursor(cursor, entries.length, all.length),
      mapping: labeler.tableMapping,
      note: protocol ? undefined : (opcodes.fileError ?? whyNoNames(labeler, opcodes.filePath) ?? labeler.regionNote),
      entries,
    }));
  },
});

export const opcodeRefresh = defineTool({
  name: 'network_opcode_refresh',
  module: 'packets',
  description:
    'Download the opcode table from the configured URL. Existing captures keep theirs; a failure keeps the old one.',
  input: {},
  uses: ['opcodeDownload', 'packetCatalog'],
  async handler(_, { opcodeDownload, packetCatalog: { opcodes } }) {
    const changed = await opcodeDownload.refresh();
    const outcome = { checked: true, updateAvailable: changed, applied: changed, refreshed: true, cacheSaved: true };
    return { ...outcome, existingCapturesUnchanged: true, catalog: await opcodeCatalog(opcodes) };
  },
});
