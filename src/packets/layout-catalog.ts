import { createHash } from 'node:crypto';
import { sumOf } from '../common/collections.js';
import { AfterlogError, quote, quoteSome } from '../common/errors.js';
import type { Direction } from '../events/packet.js';
import { type Layout, parseLayouts } from './layout-file.js';

export interface LayoutSource {
  name: string;
  sha256: string;
  layouts: Layout[];
}

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

export const layoutSource = (name: string, text: string): LayoutSource => ({
  name,
  sha256: sha256(text),
  layouts: parseLayouts(text),
});

const layoutsOf = (sources: LayoutSource[]) => sources.flatMap(({ layouts }) => layouts);

/** A layout matches unless both it and the packet have a direction and the two differ. */
export const suits = ({ entry }: Layout, direction: Direction | undefined) =>
  !direction || !entry.direction || entry.direction === direction;

/** Layouts in three tiers: built-in, the user's and inline. A later tier overrides an earlier one. */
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
    const layout = this.#byName.get(name);
    if (layout) return layout;
    const broken = this.#errors.length > 0 ? ` A file could not be read: ${this.#errors[0]}` : '';
    throw new AfterlogError(
      'not_found',
      `There is no layout ${quote(name)}. There are ${quoteSome([...this.#byName.keys()].reverse())}.${broken}`,
    );
  }

  /** The layouts for an opcode's name, from the last tier that has any. */
  forOpcode(opcodeName: string, direction: Direction | undefined): Layout[] {
    const matches = (layout: Layout) => layout.entry.aliases.includes(opcodeName) && suits(layout, direction);
    return this.#tiers.map((tier) => layoutsOf(tier).filter(matches)).findLast((found) => found.length > 0) ?? [];
  }

  describe() {
    const { all } = this;
    const sources = this.#tiers.flat();
    const unavailable = all.filter(({ entry }) => entry.direction === 'unavailable');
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
      errors: this.#errors.length > 0 ? this.#errors.slice(0, 5) : undefined,
    };
  }
}
