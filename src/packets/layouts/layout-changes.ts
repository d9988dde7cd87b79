// Changing the fields of a layout file leaves everything else in it as it was written.
import { freeName } from '../../common/text.js';
import { type Data, isData } from '../../events/event.js';
import { type Layout, reachableStructures } from './layout-file.js';

export type NamedField = Data & { name: string };

const objectsIn = (list: unknown) => (Array.isArray(list) ? list.filter(isData) : []);

/** Each of `fields` takes the place of the structure's field of its name, or goes at the end. `remove` drops it. */
export function withFields(structure: unknown, fields: NamedField[]): Data {
  const saved = isData(structure) ? structure : {};
  const old = objectsIn(saved.fields);
  const kept = old.map((field) => fields.find(({ name }) => name === field.name) ?? field);
  const all = [...kept, ...fields.filter((field) => !kept.includes(field))];
  return { ...saved, fields: all.filter((field) => field.remove !== true) };
}

/** The content of `layout`'s file with more fields. A structure that others use too is copied, so that they stay the same. */
export function fileWithFields(file: Data, { entry, structures }: Layout, fields: NamedField[]): Data {
  if (!isData(file.structures)) return withFields(file, fields);
  const packets = objectsIn(file.packets);
  const children = [...structures.values()].flatMap(({ fields }) => fields.map(({ child }) => child));
  const isShared = [...packets, ...children].filter((user) => user?.structure === entry.structure).length > 1;
  const id = isShared ? freeName(entry.name, '_', (name) => structures.has(name)) : entry.structure;
  const own = packets.findLast(({ name }) => name === entry.name);
  return {
    ...file,
    packets: packets.map((packet) => (packet === own ? { ...packet, structure: id } : packet)),
    structures: { ...file.structures, [id]: withFields(file.structures[entry.structure], fields) },
  };
}

/** The content of a file that has only this layout. */
export const fileOf = (layout: Layout): Data => ({
  formatVersion: 1,
  packets: [layout.entry],
  structures: Object.fromEntries([...reachableStructures(layout)].map((id) => [id, layout.structures.get(id)])),
});
