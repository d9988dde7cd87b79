import type { Data, RecordedEvent } from '../events/event.js';
import { getOrCreate } from '../events/maps.js';
import { packColumn, packRising } from './column.js';
import { type Header, NO_DATA, NO_SUBJECT, WHOLE } from './layout.js';

/** Payloads with few keys in common gain nothing from columns, and past this many are kept whole. */
const MAX_SHAPE_NODES = 1024;

interface Column {
  index: number;
  values: unknown[];
}

/** A step in a trie of key lists. `key` and `likely` remember the last step taken from here, which is usually the next. */
interface ShapeNode {
  next: Map<string, ShapeNode>;
  key?: string;
  likely?: ShapeNode;
  shape?: { code: number; columns: unknown[][] };
}

/** Spreads `data` objects over one column a key. */
class FieldColumns {
  readonly shapes: number[][] = [];
  readonly whole: unknown[] = [];
  readonly columns = new Map<string, Column>();
  readonly #root: ShapeNode = { next: new Map() };
  readonly #values: unknown[] = [];
  #nodes = 0;

  /** Returns the row's entry in the shape column. */
  add(data: Data | null | undefined): number {
    if (data === undefined) return NO_DATA;
    const shape = data && this.#shapeOf(data);
    if (!shape) {
      this.whole.push(data);
      return WHOLE;
    }
    const { code, columns } = shape;
    for (let position = 0; position < columns.length; position++) columns[position]?.push(this.#values[position]);
    return code;
  }

  /** Leaves the values in `#values`, to spare a second walk. */
  #shapeOf(data: Data): ShapeNode['shape'] {
    let node: ShapeNode | undefined = this.#root;
    let position = 0;
    for (const key in data) {
      const value = data[key];
      if (value === undefined) continue;
      this.#values[position++] = value;
      node = node.key === key ? node.likely : this.#step(node, key);
      if (!node) return undefined;
    }
    node.shape ??= this.#addShape(Object.keys(data).filter((key) => data[key] !== undefined));
    return node.shape;
  }

  #step(node: ShapeNode, key: string): ShapeNode | undefined {
    let next = node.next.get(key);
    if (!next) {
      // Assigning `__proto__` while reading would set the prototype instead.
      if (key === '__proto__' || ++this.#nodes > MAX_SHAPE_NODES) return undefined;
      next = { next: new Map(), key: undefined, likely: undefined, shape: undefined };
      node.next.set(key, next);
    }
    node.key = key;
    node.likely = next;
    return next;
  }

  #addShape(keys: string[]): ShapeNode['shape'] {
    const columns = keys.map((key) => getOrCreate(this.columns, key, () => ({ index: this.columns.size, values: [] })));
    const code = this.shapes.push(columns.map(({ index }) => index)) - 1;
    return { code, columns: columns.map(({ values }) => values) };
  }
}

/** Writes events in the order of `LINE`. Each line ends with a line break. */
export function writeColumns(events: readonly RecordedEvent[]): { text: string; fields: string[] } {
  const data = new FieldColumns();
  const shapeCodes = events.map((event) => data.add(event.data));
  const header: Header = { fields: [...data.columns.keys()], shapes: data.shapes };
  const lines = [
    header,
    packRising(events.map(({ id }) => id)),
    packRising(events.map(({ timestamp }) => timestamp)),
    packColumn(events.map(({ source }) => source)),
    packColumn(events.map(({ kind }) => kind)),
    packColumn(events.map(({ type }) => type)),
    packColumn(events.map(({ subject }) => (subject === undefined ? NO_SUBJECT : subject))),
    packColumn(events.map(({ imported }) => (imported ? 1 : 0))),
    packColumn(shapeCodes),
    data.whole,
    ...[...data.columns.values()].map(({ values }) => packColumn(values)),
  ];
  return { text: lines.map((line) => `${JSON.stringify(line)}\n`).join(''), fields: header.fields };
}
