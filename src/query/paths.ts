import type { RecordedEvent } from '../events/event.js';
import { Column, type Columns } from './columns.js';

/** A value inside an event's `data`. */
export interface DataPath {
  /** The top-level keys that reading may touch, so that a scan can leave the other columns packed. */
  fields: string[];
  read(event: RecordedEvent): unknown;
  /** The same for every row of a block. */
  column(block: Columns): Column;
}

function child(value: unknown, key: string): unknown {
  return typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
}

/** Keys may hold dots themselves (`service.name`), so every way of splitting the path is tried. */
function valueAt(value: unknown, path: string): unknown {
  let found = child(value, path);
  for (let dot = path.indexOf('.'); found === undefined && dot !== -1; dot = path.indexOf('.', dot + 1)) {
    const inner = child(value, path.slice(0, dot));
    if (inner !== undefined) found = valueAt(inner, path.slice(dot + 1));
  }
  return found;
}

function prefixes(path: string): string[] {
  return path.split('.').map((_, index, parts) => parts.slice(0, index + 1).join('.'));
}

function nestedPath(fields: string[], read: DataPath['read']): DataPath {
  const column = (block: Columns) => {
    const eventAt = block.reader(fields);
    return Column.from(block.count, (row) => read(eventAt(row)));
  };
  return { fields, read, column };
}

/** Takes a dotted path, with or without a leading `data.`. */
export function dataPath(path: string): DataPath {
  // By far the usual case.
  if (!path.includes('.') && !(path in Object.prototype)) {
    return { fields: [path], read: ({ data }) => data?.[path], column: (block) => block.field(path) };
  }
  if (!path.startsWith('data.')) return nestedPath(prefixes(path), (event) => valueAt(event.data, path));
  const rest = path.slice('data.'.length);
  return nestedPath([...prefixes(path), ...prefixes(rest)], ({ data }) => valueAt(data, path) ?? valueAt(data, rest));
}

/** Whether any string inside a value passes the test. */
export function someText(value: unknown, test: (text: string) => boolean): boolean {
  if (typeof value === 'string') return test(value);
  if (typeof value !== 'object' || value === null) return false;
  for (const item of Object.values(value)) if (someText(item, test)) return true;
  return false;
}

const ENVELOPE_KEYS = ['id', 'timestamp', 'source', 'kind', 'type', 'subject', 'imported'] as const;

/** One of the event's own keys, or else a path in `data`. */
export function eventPath(name: string): DataPath {
  const key = ENVELOPE_KEYS.find((candidate) => candidate === name);
  return key ? { fields: [], read: (event) => event[key], column: (block) => block.envelope(key) } : dataPath(name);
}
