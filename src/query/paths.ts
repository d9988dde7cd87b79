import type { RecordedEvent } from '../events/event.js';

/** A value inside an event's `data`. */
export interface DataPath {
  /** The top-level keys that reading may touch, so that a scan can leave the other columns packed. */
  fields: string[];
  read(event: RecordedEvent): unknown;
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

/** Takes a dotted path, with or without a leading `data.`. */
export function dataPath(path: string): DataPath {
  // By far the usual case, and read for every event of a scan.
  if (!path.includes('.') && !(path in Object.prototype)) return { fields: [path], read: ({ data }) => data?.[path] };
  if (!path.startsWith('data.')) return { fields: prefixes(path), read: (event) => valueAt(event.data, path) };
  const rest = path.slice('data.'.length);
  return {
    fields: [...prefixes(path), ...prefixes(rest)],
    read: (event) => valueAt(event.data, path) ?? valueAt(event.data, rest),
  };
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
  return key ? { fields: [], read: (event) => event[key] } : dataPath(name);
}
