import type { Packet } from '../events/packet.js';
import { declaredPayloadLength, payloadOf } from './bytes.js';
import { type FieldValue, unavailable } from './fields.js';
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

/** The range of the payload that a structure occupies, and what its fields inherit. */
interface Scope {
  prefix: string;
  start: number;
  end: number;
  depth: number;
  enums: Structure['enums'];
  discriminator?: unknown;
}

class LayoutWalker {
  readonly rows: LayoutRow[] = [];
  limited = false;
  readonly #structures: Structures;
  readonly #payload: Buffer;
  readonly #payloadOffset: number;
  #steps = 0;

  constructor(structures: Structures, packet: Packet) {
    this.#structures = structures;
    this.#payload = payloadOf(packet);
    this.#payloadOffset = packet.payloadOffset;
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
    for (const field of fields) {
      if (!this.#step()) return;
      if (field.type === 'array' || field.type === 'object') this.#container(field, scope);
      else this.#value(field, scope);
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
      const name = isArray ? `${field.name}[${index}]` : field.name;
      const offset = field.offset + index * size;
      const at = scope.start + offset;
      const end = Math.min(scope.end, at + size);
      if (structure) this.structure(structure, { ...scope, prefix: `${scope.prefix}${name}.`, start: at, end });
      else this.#value({ ...field, name, offset, type: child?.type ?? '', length: size }, scope);
    }
  }

  #value(field: LayoutField, scope: Scope): void {
    const start = scope.start + field.offset;
    const length = widthOf(field, Math.max(0, scope.end - start));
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
    this.rows.push({
      name: scope.prefix + field.name,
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

/** Decodes a packet's payload with a layout. Returns a row for each value, in layout order. */
export function applyLayout({ root, structures }: Layout, packet: Packet) {
  const declared = declaredPayloadLength(packet);
  const captured = payloadOf(packet).length;
  const walker = new LayoutWalker(structures, packet);
  walker.structure(root, { prefix: '', start: 0, end: declared, depth: 0, enums: [] });
  const { rows, limited } = walker;
  const minimumLengthSatisfied = declared >= root.minimumLength;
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
