import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AfterlogError, quote, quoteSome } from '../../common/errors.js';
import { foldCase, freeName } from '../../common/text.js';
import type { Data } from '../../events/event.js';
import { DIRECTIONS } from '../../events/packet.js';
import type { MessageKind } from '../../packets/framing/protocol.js';
import { protocolWithFields } from '../../packets/framing/protocol-changes.js';
import { jsonText } from '../../packets/json-file.js';
import type { PacketKind } from '../../packets/layouts/layout-catalog.js';
import { fileOf, fileWithFields, type NamedField } from '../../packets/layouts/layout-changes.js';
import { parseLayouts } from '../../packets/layouts/layout-file.js';
import { jsonFileText, writeJsonFile } from './json-folder.js';
import type { Layouts } from './layouts.js';
import type { Protocols } from './protocols.js';

/** `framing` is the protocol whose layout is meant. Without one, it is a file in the layouts folder. */
type Change = { name: string; framing?: string; fields: NamedField[] };

const conflict = (message: string) => new AfterlogError('conflict', message);

/** Saves fields in layouts. Nothing that a layout has is lost or hidden, unless the caller names it. */
export class LayoutEditor {
  readonly #layouts: Layouts;
  readonly #protocols: Protocols;

  constructor(layouts: Layouts, protocols: Protocols) {
    this.#layouts = layouts;
    this.#protocols = protocols;
  }

  /** Returns the file's path. */
  async create({ name, framing, fields }: Change, kind: PacketKind): Promise<string> {
    const { protocol, layouts } = await this.#open(framing);
    const namesake = layouts.all.find(({ entry }) => foldCase(entry.name) === foldCase(name));
    if (namesake) throw conflict(`There is already a layout ${quote(namesake.entry.name)}. Choose another name.`);
    // A file's layout may be for another game, so a protocol can have its own for the same opcode.
    const current = layouts.forKind(kind).find((layout) => protocol?.layouts.includes(layout) ?? true);
    if (current)
      throw conflict(`This opcode already has the layout ${quote(current.entry.name)}. Add the fields to it.`);
    const entry = { opcode: kind.opcode, name, direction: kind.direction };
    if (protocol) return this.#saveInProtocol(protocol.name, entry, fields);
    return this.#saveFile(this.#freeFileName(name), { ...entry, fields });
  }

  /** `replace` names the saved fields that may be overwritten or removed. Returns the file's path. */
  async changeFields({ name, framing, fields }: Change, replace: string[]): Promise<string> {
    const { protocol, layouts } = await this.#open(framing);
    const layout = layouts.named(name);
    const { entry, root } = layout;
    const taken = root.fields
      .map(({ name }) => name)
      .filter((saved) => fields.some(({ name }) => name === saved) && !replace.includes(saved));
    if (taken.length > 0) throw conflict(`${quote(entry.name)} already has ${quoteSome(taken)}. Nothing was saved.`);
    if (protocol?.layouts.includes(layout)) {
      const direction = DIRECTIONS.find((direction) => direction === entry.direction);
      return this.#saveInProtocol(protocol.name, { opcode: entry.opcode, name: entry.name, direction }, fields);
    }
    // A shipped layout is copied to the user's folder, where it overrides the original.
    const fileName = layouts.isBuiltIn(layout) ? undefined : layouts.sourceOf(layout);
    const file = fileName ? await this.#readFile(fileName) : fileOf(layout);
    return this.#saveFile(fileName ?? this.#freeFileName(entry.name), fileWithFields(file, layout, fields));
  }

  async #open(framing: string | undefined) {
    const protocol = framing ? await this.#protocols.named(framing) : undefined;
    return { protocol, layouts: await this.#layouts.catalog({ protocol }) };
  }

  async #saveInProtocol(protocol: string, kind: MessageKind, fields: NamedField[]): Promise<string> {
    return (await this.#protocols.edit(protocol, (saved = {}) => protocolWithFields(saved, kind, fields))).path;
  }

  #freeFileName(name: string): string {
    return `${freeName(name, '-', (stem) => existsSync(join(this.#layouts.folder, `${stem}.json`)))}.json`;
  }

  async #readFile(fileName: string): Promise<Data> {
    return JSON.parse(jsonText(await readFile(join(this.#layouts.folder, fileName))));
  }

  #saveFile(fileName: string, file: Data): Promise<string> {
    const text = jsonFileText(file);
    // Throws before a file that could not be read back is written.
    parseLayouts(text);
    return writeJsonFile(this.#layouts.folder, fileName, text);
  }
}
