import type { Data } from '../../events/event.js';
import type { Packet } from '../../events/packet.js';
import { declaredPayloadLength, payloadOf } from '../bytes.js';
import { type FieldValue, unavailable, varintBytes } from '../fields.js';
import { endOf, readNumber } from '../framing/framing.js';
import type { Layout, LayoutField, Structure, Structures } from './layout-file.js';
import { displayOf, readValue, widthOf } from './layout-values.js';

const MAX_ROWS = 8192;
const MAX_DEPTH = 16;
/** Structures without fields add no rows, so the row limit alone would not bound the work. */
const MAX_STEPS = MAX_ROWS * MAX_DEPTH;
const MAX_FIELD_BYTES = 4096;

export type LayoutRow = FieldValue & {
  name: string;
  type: string;
  payloadOffset: number;
  offset: number;
  length: number;
  format?: unknown;
  condition?: unknown;
  structureCondition?: unknown;
  enumNames?: string[];
  displayValue?: number;
};

type Path = (string | number)[];

const nameOf = (path: Path) =>
  path.map((step, index) => (typeof step === 'number' ? `[${step}]` : index > 0 ? `.${step}` : step)).join('');

/** The range of the payload that a structure occupies, and what its fields inherit. */
interface Scope {
  /** The names and indexes that lead to it. */
  path: Path;
  start: number;
  end: number;
  depth: number;
  enums: Structure['enums'];
  discriminator?: unknown;
}

class LayoutWalker {
  readonly rows: LayoutRow[] = [];
  /** Of each row. */
  readonly paths: Path[] = [];
  limited = false;
  readonly #structures: Structures;
  readonly #payload: Buffer;
  readonly #payloadOffset: number;
  readonly #headerLength: number;
  #steps = 0;

  constructor(structures: Structures, packet: Packet) {
    this.#structures = structures;
    this.#payload = payloadOf(packet);
    this.#payloadOffset = packet.payloadOffset;
    this.#headerLength = packet.headerLength ?? 0;
  }

  structure({ fields, enums, discriminator }: Structure, outer: Scope): void {
    if (outer.depth >= MAX_DEPTH) {
      this.limited = true;
      return;
    }
    const scope = {
      ...outer,
      depth: outer.depth + 1,
      enums: enums.length > 0 ? [...enums, ...outer.enums] : outer.enums,
      discriminator,
    };
    const ends = new Map<string | undefined, number>();
    for (const given of fields) {
      if (!this.#step()) return;
      const base = given.afterHeader ? this.#headerLength : (ends.get(given.after) ?? 0);
      const field = base > 0 ? { ...given, offset: base + given.offset } : given;
      const rowsBefore = this.rows.length;
      const own = { ...scope, path: [...scope.path, field.name] };
      if (field.type === 'array' || field.type === 'object') this.#container(field, own);
      else this.#value(field, own);
      const last = this.rows.length > rowsBefore ? this.rows.at(-1) : undefined;
      const end = last ? last.payloadOffset + last.length - scope.start : field.offset;
      ends.set(
        field.name,
        Math.max(end, field.child ? field.offset + (field.length ?? field.child.byteLength ?? 0) : 0),
      );
    }
  }

  #step(): boolean {
    const allowed = ++this.#steps <= MAX_STEPS && this.rows.length < MAX_ROWS;
    this.limited ||= !allowed;
    return allowed;
  }

  #container(field: LayoutField, scope: Scope): void {
    const { child } = field;
    const structure = child?.structure === undefined ? undefined : this.#structures.get(child.structure);
    const size = child?.byteLength ?? structure?.minimumLength ?? 0;
    const start = scope.start + field.offset;
    const isArray = field.type === 'array';
    if (size === 0 || !(structure || child?.type)) {
      this.#add(field, scope, field.length ?? 0, unavailable('invalid_child_layout'));
      return;
    }
    const count = isArray ? Math.floor((field.length ?? scope.end - start) / size) : 1;
    for (let index = 0; index < count && this.#step(); index++) {
      const path = isArray ? [...scope.path, index] : scope.path;
      const offset = field.offset + index * size;
      const at = scope.start + offset;
      const end = Math.min(scope.end, at + size);
      if (structure) this.structure(structure, { ...scope, path, start: at, end });
      else this.#value({ ...field, offset, type: child?.type ?? '', length: size }, { ...scope, path });
    }
  }

  #value(field: LayoutField, scope: Scope): void {
    const start = scope.start + field.offset;
    const { lengthPrefix } = field;
    if (lengthPrefix) {
      const from = endOf(this.#payload, start, lengthPrefix);
      // A length that cannot be read puts this field, and those after it, beyond the end.
      const end = from + Math.min(readNumber(this.#payload, start, lengthPrefix) ?? Infinity, scope.end + 1);
      this.#add(field, scope, end - start, this.#read(field, from, end, scope));
      return;
    }
    const length =
      field.type === 'varint' ? varintBytes(this.#payload, start) : widthOf(field, Math.max(0, scope.end - start));
    this.#add(field, scope, length, this.#read(field, start, start + length, scope));
  }

  #read(field: LayoutField, start: number, end: number, scope: Scope): FieldValue {
    if (end > scope.end) return unavailable('outside_declared_layout');
    if (end - start > MAX_FIELD_BYTES) return unavailable('field_exceeds_capture_limit');
    if (end > this.#payload.length) return unavailable('outside_captured_bytes');
    if (field.bits !== undefined || field.format?.tvb_method !== undefined)
      return unavailable('unsupported_field_transform');
    return readValue(this.#payload.subarray(start, end), field);
  }

  #add(field: LayoutField, scope: Scope, length: number, value: FieldValue): void {
    const payloadOffset = scope.start + field.offset;
    this.paths.push(scope.path);
    this.rows.push({
      name: nameOf(scope.path),
      type: field.type,
      payloadOffset,
      offset: this.#payloadOffset + payloadOffset,
      length,
      ...value,
      ...(value.available && displayOf(value.value, field, scope.enums)),
      format: field.format,
      condition: field.condition,
      structureCondition: scope.discriminator,
    });
  }
}

function walk({ root, structures }: Layout, packet: Packet): LayoutWalker {
  const walker = new LayoutWalker(structures, packet);
  walker.structure(root, { path: [], start: 0, end: declaredPayloadLength(packet), depth: 0, enums: [] });
  return walker;
}

/** The columns of a layout's table: its fields, and after each with an enum the name of its value. */
export const columnsOf = ({ root }: Layout) => [
  ...new Set(root.fields.flatMap(({ name, format }) => (format?.enum ? [name, `${name}Name`] : name))),
];

/** A packet as a row of that table. Arrays and structures are nested, numbers are scaled, and what is unavailable is absent. */
export function recordOf(layout: Layout, packet: Packet): Data {
  const { rows, paths } = walk(layout, packet);
  const record: Data = Object.create(null);
  for (const [index, row] of rows.entries()) {
    const path = paths[index] ?? [];
    if (!row.available) continue;
    let parent: object = record;
    for (const [depth, step] of path.slice(0, -1).entries()) {
      if (typeof Reflect.get(parent, step) !== 'object')
        Reflect.set(parent, step, typeof path[depth + 1] === 'number' ? [] : Object.create(null));
      parent = Reflect.get(parent, step);
    }
    Reflect.set(parent, path.at(-1) ?? '', row.displayValue ?? row.value);
    if (path.length === 1 && row.enumNames?.length) record[`${path[0]}Name`] ??= row.enumNames.join(', ');
  }
  return record;
}

/** Decodes a packet's payload with a layout. Returns a row for each value, in layout order. */
export function applyLayout(layout: Layout, packet: Packet) {
  const declared = declaredPayloadLength(packet);
  const captured = payloadOf(packet).length;
  const { rows, limited } = walk(layout, packet);
  const minimumLengthSatisfied = declared >= layout.root.minimumLength;
  const wholeStatus = captured < declared ? 'truncated_capture' : 'decoded_unverified';
  return {
    status: minimumLengthSatisfied ? wholeStatus : 'short_payload',
    payloadOffset: packet.payloadOffset,
    declaredPayloadLength: declared,
    capturedPayloadLength: captured,
    minimumLengthSatisfied,
    totalFields: rows.length,
    expansionLimited: limited,
    allFieldsAvailable: !limited && rows.every((row) => row.available),
    rows,
  };
}
