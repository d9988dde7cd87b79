import { createHash } from 'node:crypto';
import { sumOf } from '../../common/collections.js';
import { AfterlogError, quote, quoteSome } from '../../common/errors.js';
import { foldCase } from '../../common/text.js';
import type { Direction } from '../../events/packet.js';
import { type Layout, parseLayouts } from './layout-file.js';

export interface LayoutSource {
  name: string;
  sha256: string;
  layouts: Layout[];
}

export const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

export const layoutSource = (name: string, text: string): LayoutSource => ({
  name,
  sha256: sha256(text),
  layouts: parseLayouts(text),
});

const layoutsOf = (sources: LayoutSource[]) => sources.flatMap(({ layouts }) => layouts);

/** A layout matches unless both it and the packet have a direction and the two differ. */
export const suits = ({ entry }: Layout, direction: Direction | undefined) =>
  !direction || !entry.direction || entry.direction === direction;

/** What tells which layout a packet has. */
export type PacketKind = { opcode?: number; opcodeName?: string | null; direction?: Direction };

/** A layout with an opcode is for that opcode alone. Another is for the opcodes whose names are its aliases. */
export function isFor(layout: Layout, { opcode, opcodeName, direction }: PacketKind): boolean {
  const { entry } = layout;
  const matches = entry.opcode === undefined ? entry.aliases.includes(opcodeName ?? '') : entry.opcode === opcode;
  return matches && suits(layout, direction);
}

/** Layouts in tiers: built-in, the user's, a protocol's and inline. A later tier overrides an earlier one. */
export class LayoutCatalog {
  readonly #tiers: LayoutSource[][];
  readonly #errors: string[];
  readonly #byName: Map<string, Layout>;

  constructor(tiers: LayoutSource[][], errors: string[]) {
    this.#tiers = tiers;
    this.#errors = errors;
    this.#byName = new Map(layoutsOf(tiers.flat()).map((layout) => [layout.entry.name, layout]));
  }

  get all(): Layout[] {
    return [...this.#byName.values()];
  }

  /** The layouts of the last tier. */
  get inline(): Layout[] {
    return layoutsOf(this.#tiers.at(-1) ?? []);
  }

  named(name: string): Layout {
    const layout = this.#byName.get(name) ?? this.all.findLast(({ entry }) => foldCase(entry.name) === foldCase(name));
    if (layout) return layout;
    const broken = this.#errors.length > 0 ? ` A file could not be read: ${this.#errors[0]}` : '';
    const others =
      this.#byName.size > 0 ? `There are ${quoteSome([...this.#byName.keys()].reverse())}` : 'None is saved';
    throw new AfterlogError(
      'not_found',
      `There is no layout ${quote(name)}. ${others}. A protocol's layouts need its name as framing.${broken}`,
    );
  }

  /** The layouts for a kind of packet, from the last tier that has any. */
  forKind(kind: PacketKind): Layout[] {
    const matches = (layout: Layout) => isFor(layout, kind);
    return this.#tiers.map((tier) => layoutsOf(tier).filter(matches)).findLast((found) => found.length > 0) ?? [];
  }

  isBuiltIn(layout: Layout): boolean {
    return layoutsOf(this.#tiers[0] ?? []).includes(layout);
  }

  /** The name of the file that a layout is from. */
  sourceOf(layout: Layout): string | undefined {
    return this.#tiers.flat().find(({ layouts }) => layouts.includes(layout))?.name;
  }

  describe() {
    const { all } = this;
    const sources = this.#tiers.flat();
    const unavailable = all.filter(({ entry }) => entry.direction === 'unavailable');
    const errors = [...this.#errors, ...all.flatMap(({ problem }) => problem ?? [])];
    return {
      source: sources
        .map(({ name }) => name)
        .join(', ')
        .slice(0, 200),
      sha256: sha256(sources.map((source) => source.sha256).join()),
      packetSchemas: all.length,
      structures: sumOf(new Set(all.map(({ structures }) => structures)), ({ size }) => size),
      zoneMappings: all.filter(({ entry }) => entry.aliases.length > 0).length,
      metadataUnavailable: unavailable.slice(0, 20).map(({ entry }) => entry.name),
      versionMatch: 'unverified',
      semanticsVerified: false,
      errors: errors.length > 0 ? errors.slice(0, 5) : undefined,
    };
  }
}
