import { getOrCreate } from '../../common/collections.js';
import type { Data, RecordedEvent } from '../../events/event.js';
import { ColumnWriter } from './column-writer.js';
import { type Header, NO_DATA, NO_SUBJECT, WHOLE } from './layout.js';
import { PlaneWriter } from './planes.js';

/** Limits the trie of key lists. Payloads whose keys vary more gain nothing from columns, and are stored whole. */
const MAX_SHAPE_NODES = 1024;

interface Field {
  index: number;
  writer: ColumnWriter;
}

/** A node in a trie of key lists. `lastKey` and `lastChild` cache the last lookup, which usually repeats. */
interface ShapeNode {
  next: Map<string, ShapeNode>;
  lastKey?: string;
  lastChild?: ShapeNode;
  shape?: { code: number; writers: ColumnWriter[] };
}

const newNode = (): ShapeNode => ({ next: new Map(), lastKey: undefined, lastChild: undefined, shape: undefined });

/** Splits `data` objects into one column for each key. */
class FieldColumns {
  readonly shapes: number[][] = [];
  readonly whole: unknown[] = [];
  readonly columns = new Map<string, Field>();
  readonly #root = newNode();
  readonly #values: unknown[] = [];
  readonly #newColumn: () => ColumnWriter;
  #nodes = 0;

  constructor(newColumn: () => ColumnWriter) {
    this.#newColumn = newColumn;
  }

  /** Returns the row's entry in the shape column. */
  add(data: Data | null | undefined): number {
    if (data === undefined) return NO_DATA;
    const shape = data && this.#shapeOf(data);
    if (!shape) {
      this.whole.push(data);
      return WHOLE;
    }
    const { code, writers } = shape;
    for (let position = 0; position < writers.length; position++) writers[position]?.add(this.#values[position]);
    return code;
  }

  /** Also leaves the object's values in `#values`, which saves a second pass over it. */
  #shapeOf(data: Data): ShapeNode['shape'] {
    let node: ShapeNode | undefined = this.#root;
    let position = 0;
    for (const key in data) {
      const value = data[key];
      if (value === undefined) continue;
      this.#values[position++] = value;
      node = node.lastKey === key ? node.lastChild : this.#childOf(node, key);
      if (!node) return undefined;
    }
    node.shape ??= this.#addShape(Object.keys(data).filter((key) => data[key] !== undefined));
    return node.shape;
  }

  #childOf(node: ShapeNode, key: string): ShapeNode | undefined {
    let next = node.next.get(key);
    if (!next) {
      // Assigning `__proto__` while reading would set the prototype instead.
      if (key === '__proto__' || ++this.#nodes > MAX_SHAPE_NODES) return undefined;
      next = newNode();
      node.next.set(key, next);
    }
    node.lastKey = key;
    node.lastChild = next;
    return next;
  }

  #addShape(keys: string[]): ShapeNode['shape'] {
    const columns = keys.map((key) =>
      getOrCreate(this.columns, key, () => ({ index: this.columns.size, writer: this.#newColumn() })),
    );
    const code = this.shapes.push(columns.map(({ index }) => index)) - 1;
    return { code, writers: columns.map(({ writer }) => writer) };
  }
}

/** Encodes events as the lines listed in `LINE`, each ending in a line break, followed by the planes. */
export function writeBlock(events: readonly RecordedEvent[]): { content: Buffer; fields: string[] } {
  const column = () => new ColumnWriter(events.length);
  const [id, timestamp, source, kind] = [column(), column(), column(), column()];
  const [type, subject, imported, shape] = [column(), column(), column(), column()];
  const data = new FieldColumns(column);
  for (const event of events) {
    id.add(event.id);
    timestamp.add(event.timestamp);
    source.add(event.source);
    kind.add(event.kind);
    type.add(event.type);
    subject.add(event.subject === undefined ? NO_SUBJECT : event.subject);
    imported.add(event.imported ? 1 : 0);
    shape.add(data.add(event.data));
  }

  const header: Header = { fields: [...data.columns.keys()], shapes: data.shapes };
  const planes = new PlaneWriter();
  const lines = [
    header,
    ...[id, timestamp, source, kind, type, subject, imported, shape].map((writer) => writer.pack(planes)),
    data.whole,
    ...[...data.columns.values()].map(({ writer }) => writer.pack(planes)),
  ];
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  return { content: Buffer.concat([Buffer.from(text), ...planes.pieces]), fields: header.fields };
}
