// Saving a protocol again changes only what is given.
import { quote } from '../../common/errors.js';
import { type Data, isData } from '../../events/event.js';
import { type NamedField, withFields } from '../layouts/layout-changes.js';
import { goes, invalid, type MessageKind, messagesIn } from './protocol.js';

const isSameKind = (a: MessageKind, b: MessageKind) =>
  a.opcode === undefined ? a.name === b.name : a.opcode === b.opcode && a.direction === b.direction;

/** Puts each changed item in the place of its match, or at the end, and leaves out those with `remove`. */
function mergeList<Item extends Data>(
  saved: Item[],
  changes: Item[],
  indexOf: (items: Item[], change: Item) => number,
  merge: (item: Item | undefined, change: Item) => Item,
): Item[] {
  const items = [...saved];
  for (const change of changes) {
    const found = indexOf(items, change);
    if (change.remove === true && found < 0)
      throw invalid(`there is no ${quote(change.name ?? change.opcode)} to remove`);
    if (change.remove === true) items.splice(found, 1);
    else items[found < 0 ? items.length : found] = merge(items[found], change);
  }
  return items;
}

function indexOfKind(kinds: MessageKind[], change: MessageKind): number {
  const exact = kinds.findIndex((kind) => isSameKind(change, kind));
  if (exact >= 0) return exact;
  // A change need not repeat the direction, and may add one.
  const alike = kinds.filter(
    ({ opcode, name, direction }) =>
      (opcode === change.opcode || (name === change.name && name !== undefined)) && !(direction && change.direction),
  );
  return alike.length === 1 && alike[0] ? kinds.indexOf(alike[0]) : -1;
}

type Field = NonNullable<MessageKind['fields']>[number];

/** What `network_capture_discover` says about a field, which may be passed on whole. */
const FINDING_KEYS = 'direction directionInferred channel opcode opcodeHex opcodeName matched events alsoFits'.split(
  ' ',
);
const SIZE_KEYS = ['count', 'length', 'lengthPrefix', 'endian', 'child'];

/** `null` drops a key. A new type drops the old one's size, and a place after a field drops that after the header. */
function mergeField(saved: Field | undefined, change: Field): Field {
  const stale = [
    ...(change.type !== undefined && change.type !== saved?.type ? SIZE_KEYS : []),
    ...(change.after ? ['afterHeader', 'offset'] : []),
    ...(change.afterHeader ? ['after'] : []),
  ];
  const entries = [...Object.entries(saved ?? {}).filter(([key]) => !stale.includes(key)), ...Object.entries(change)];
  const kept = [...new Map(entries)].filter(([key, value]) => value !== null && !FINDING_KEYS.includes(key));
  return { ...Object.fromEntries(kept), name: change.name };
}

function mergeKind(saved: MessageKind | undefined, change: MessageKind): MessageKind {
  const fields = mergeList(
    saved?.fields ?? [],
    change.fields ?? [],
    (all, { name }) => all.findIndex((field) => field.name === name),
    mergeField,
  );
  return { ...saved, ...change, fields: fields.length > 0 ? fields : undefined };
}

/** The content of a file after a save that gives only some keys. A new way of cutting replaces the old one. */
export function changeProtocol(saved: unknown, changes: Data): Data {
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
  const merged: Data = { ...(isData(saved) ? saved : {}) };
  const replaced = [
    given.lengthType && ['delimiter', 'datagram'],
    given.delimiter && ['lengthOffset', 'lengthType', 'lengthAdjust', 'datagram'],
    given.datagram && ['lengthOffset', 'lengthType', 'lengthAdjust', 'delimiter'],
  ];
  for (const key of replaced.flatMap((keys) => (Array.isArray(keys) ? keys : []))) delete merged[key];
  const messages = mergeList(messagesIn(merged), messagesIn(given), indexOfKind, mergeKind);
  return { ...merged, ...given, messages: messages.length > 0 ? messages : undefined };
}

/** The content of a file whose kind of message has more fields. Unlike a save, this never moves a name to another opcode. */
export function protocolWithFields(saved: Data, wanted: MessageKind, fields: NamedField[]): Data {
  const kinds = messagesIn(saved);
  const covers = (kind: MessageKind) =>
    wanted.opcode !== undefined && kind.opcode === wanted.opcode && goes(kind, wanted.direction);
  const kind =
    kinds.find((kind) => isSameKind(wanted, kind)) ?? kinds.find((kind) => covers(kind) && !kind.fields?.length);
  const changed = withFields(kind ? { ...kind, name: wanted.name } : wanted, fields);
  return { ...saved, messages: kind ? kinds.map((old) => (old === kind ? changed : old)) : [...kinds, changed] };
}
