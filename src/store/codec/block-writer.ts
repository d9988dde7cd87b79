import { getOrCreate, sumOf } from '../../common/collections.js';
import type { Data, RecordedEvent } from '../../events/event.js';
import type { Column } from '../../query/columns.js';
import { ColumnWriter } from './column-writer.js';
import { COLUMN, NO_DATA, NO_SUBJECT, type PackedBlock, WHOLE } from './layout.js';

/** Limits the trie of key lists. Payloads whose keys vary more gain nothing from columns, and are stored whole. */
const MAX_SHAPE_NODES = 1024;

interface Shape {
  code: number;
  writers: ColumnWriter[];
}

/** A node in a trie of key lists. `lastKey` and `lastChild` cache the last lookup, which usually repeats. */
interface ShapeNode {
  next: Map<string, ShapeNode>;
  lastKey?: string;
  lastChild?: ShapeNode;
  shape?: Shape;
}

/** One list of keys of a stored block, with their columns. */
export interface StoredShape {
  keys: string[];
  columns: Column[];
}

const newNode = (): ShapeNode => ({ next: new Map(), lastKey: undefined, lastChild: undefined, shape: undefined });

/** Builds a block from events, or from the rows of other blocks without making events of them. */
export class BlockWriter {
  readonly #newColumn: () => ColumnWriter;
  readonly #envelope: ColumnWriter[];
  readonly #shape: ColumnWriter;
  readonly #whole: ColumnWriter;
  readonly #fields = new Map<string, { index: number; writer: ColumnWriter }>();
  readonly #shapes: number[][] = [];
  readonly #root = newNode();
  readonly #copiedShapes = new Map<StoredShape, Shape | undefined>();
  readonly #values: unknown[] = [];
  #nodes = 0;

  constructor(rows: number, isSealing: boolean) {
    this.#newColumn = () => new ColumnWriter(rows, isSealing);
    this.#envelope = Array.from({ length: COLUMN.shape }, this.#newColumn);
    this.#shape = this.#newColumn();
    this.#whole = this.#newColumn();
  }

  /** The length of the strings that are values of fields. */
  get textLength(): number {
    return sumOf(this.#fields.values(), ({ writer }) => writer.textLength);
  }

  add(event: RecordedEvent): void {
    const envelope = this.#envelope;
    envelope[COLUMN.id]?.add(event.id);
    envelope[COLUMN.timestamp]?.add(event.timestamp);
    envelope[COLUMN.source]?.add(event.source);
    envelope[COLUMN.kind]?.add(event.kind);
    envelope[COLUMN.type]?.add(event.type);
    envelope[COLUMN.subject]?.add(event.subject === undefined ? NO_SUBJECT : event.subject);
    envelope[COLUMN.imported]?.add(event.imported ? 1 : 0);
    this.addData(event.data);
  }

  /** Begins a row, which `addData` or `copyData` must end. */
  copyEnvelope(columns: Column[], row: number): void {
    for (let index = 0; index < columns.length; index++) {
      const column = columns[index];
      if (column) this.#envelope[index]?.copy(column, row);
    }
  }

  addData(data: Data | null | undefined): void {
    const shape = data && this.#shapeOf(data);
    if (shape) {
      const { writers } = shape;
      for (let position = 0; position < writers.length; position++) writers[position]?.add(this.#values[position]);
    } else if (data !== undefined) this.#whole.add(data);
    this.#shape.add(shape ? shape.code : data === undefined ? NO_DATA : WHOLE);
  }

  /** The places of the row's values in their columns are in `places`, from `start` on. Returns false if it cannot. */
  copyData(stored: StoredShape, places: Uint32Array, start: number): boolean {
    const shape = this.#copiedShapes.get(stored) ?? this.#copyShape(stored);
    if (!shape) return false;
    for (let position = 0; position < stored.columns.length; position++) {
      const column = stored.columns[position];
      if (column) shape.writers[position]?.copy(column, places[start + position] ?? 0);
    }
    this.#shape.add(shape.code);
    return true;
  }

  /** Call this only once. */
  pack(): PackedBlock {
    const pieces: Uint8Array[] = [];
    const writers = [
      ...this.#envelope,
      this.#shape,
      this.#whole,
      ...[...this.#fields.values()].map(({ writer }) => writer),
    ];
    const columns = writers.map((writer) => writer.pack(pieces));
    return { header: { fields: [...this.#fields.keys()], shapes: this.#shapes, columns }, pieces };
  }

  #copyShape(stored: StoredShape): Shape | undefined {
    const shape = this.#shapeOf(Object.fromEntries(stored.keys.map((key) => [key, null])));
    this.#copiedShapes.set(stored, shape);
    return shape;
  }

  /** Also leaves the object's values in `#values`, which saves a second pass over it. */
  #shapeOf(data: Data): Shape | undefined {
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

  #addShape(keys: string[]): Shape {
    const columns = keys.map((key) =>
      getOrCreate(this.#fields, key, () => ({ index: this.#fields.size, writer: this.#newColumn() })),
    );
    const code = this.#shapes.push(columns.map(({ index }) => index)) - 1;
    return { code, writers: columns.map(({ writer }) => writer) };
  }
}
