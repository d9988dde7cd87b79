import { FIELD_TYPES, fieldBytes } from './fields.js';
import type { LayoutField } from './layout-file.js';

const SEQUENCES = new Map([
  ['hex', 'bytes'],
  ['utf8', 'string'],
]);

function scalarOf(name: string | undefined): { type: string; byteLength: number } | undefined {
  const type = FIELD_TYPES.find((known) => known === name);
  if (!type) return undefined;
  const byteLength = fieldBytes({ type, count: 1 });
  const integer = `${byteLength === 8 ? 'big' : ''}${type.startsWith('i') ? 'int' : 'uint'}`;
  return { type: SEQUENCES.get(type) ?? (type.startsWith('f') ? 'float' : integer), byteLength };
}

/** Puts a field as `network_capture_decode` takes it in a layout's terms, so that a guess that worked can be kept as it is. */
export function inLayoutTerms(field: LayoutField): LayoutField {
  const [scalar, element] = [scalarOf(field.type), scalarOf(field.child?.type)];
  const { count, endian, ...rest } = field;
  const format = endian === 'big' ? { ...field.format, add_le: false } : field.format;
  if (!scalar && !element) return { ...field, format };
  if (!scalar) return { ...field, format, child: element };
  if (SEQUENCES.has(field.type)) return { ...rest, type: scalar.type, length: count ?? field.length ?? 1 };
  const length = scalar.byteLength * (count ?? 1);
  return {
    ...rest,
    format,
    length,
    ...(length > scalar.byteLength ? { type: 'array', child: scalar } : { type: scalar.type }),
  };
}
