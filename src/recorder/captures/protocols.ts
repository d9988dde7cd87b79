import { join } from 'node:path';
import { SerialQueue } from '../../common/async.js';
import { AfterlogError, quote, quoteSome } from '../../common/errors.js';
import { foldCase } from '../../common/text.js';
import type { Configuration } from '../../config/configuration.js';
import { type Data, isData } from '../../events/event.js';
import { type Protocol, parseProtocol } from '../../packets/framing/protocol.js';
import { changeProtocol } from '../../packets/framing/protocol-changes.js';
import { JsonFolders, jsonFileText, writeJsonFile } from './json-folder.js';

const MAX_PROTOCOLS = 200;

type ProtocolFile = { fileName: string; json: unknown; protocol: Protocol };

function parseFile(fileName: string, text: string): ProtocolFile {
  const json: unknown = JSON.parse(text);
  return { fileName, json, protocol: parseProtocol(json, fileName.slice(0, -'.json'.length)) };
}

/** The files in the data directory's `protocols` folder. Names ignore case, as files do on Windows. */
export class Protocols {
  readonly #folder: string;
  readonly #files = new JsonFolders(parseFile);
  readonly #saves = new SerialQueue();

  constructor({ dataDirectory }: Configuration) {
    this.#folder = join(dataDirectory, 'protocols');
  }

  async list(): Promise<{ protocols: Protocol[]; errors: string[] }> {
    const errors: string[] = [];
    return { protocols: (await this.#files.read(this.#folder, errors)).map(({ protocol }) => protocol), errors };
  }

  async named(name: string): Promise<Protocol> {
    const { file, all, errors } = await this.#find(name);
    if (file) return file.protocol;
    const others = all.length > 0 ? ` There are ${quoteSome(all.map(({ protocol }) => protocol.name))}.` : '';
    const broken = errors.length > 0 ? ` A file could not be read: ${errors[0]}` : '';
    throw new AfterlogError(
      'not_found',
      `There is no protocol ${quote(name)}.${others} network_capture_discover finds a framing, and network_protocol_save names it.${broken}`,
    );
  }

  /** Changes only the keys that are given. */
  save(name: string, changes: Data) {
    return this.edit(name, (saved) => changeProtocol(saved ?? { name }, changes));
  }

  /** `change` is given the file's content, if there is one. The file is replaced whole, or not at all. */
  edit(name: string, change: (saved: Data | undefined) => Data): Promise<{ path: string; protocol: Protocol }> {
    return this.#saves.run(async () => {
      const { file, all } = await this.#find(name);
      if (!file && all.length >= MAX_PROTOCOLS)
        throw new AfterlogError('limit_exceeded', `${this.#folder} has ${MAX_PROTOCOLS} protocols. Delete one first.`);
      const fileName = file?.fileName ?? `${name}.json`;
      const owner = all.find((other) => other !== file && foldCase(other.fileName) === foldCase(fileName));
      if (owner)
        throw new AfterlogError(
          'conflict',
          `${fileName} holds the protocol ${quote(owner.protocol.name)}. Choose another name.`,
        );
      const text = jsonFileText(change(isData(file?.json) ? file.json : undefined));
      const { protocol } = parseFile(fileName, text);
      return { path: await writeJsonFile(this.#folder, fileName, text), protocol };
    });
  }

  /** A file of this name that cannot be read is an error, so that a save does not overwrite someone's work. */
  async #find(name: string) {
    const errors: string[] = [];
    const all = await this.#files.read(this.#folder, errors);
    const [file, twin] = all.filter(({ protocol }) => foldCase(protocol.name) === foldCase(name));
    if (file && twin)
      throw new AfterlogError(
        'conflict',
        `${file.fileName} and ${twin.fileName} are both named ${quote(name)}. Rename one.`,
      );
    const broken = file ? undefined : errors.find((error) => foldCase(error).startsWith(foldCase(`${name}.json`)));
    if (broken) throw new AfterlogError('invalid_argument', `In ${this.#folder}, mend or delete ${broken}`);
    return { file, all, errors };
  }
}
