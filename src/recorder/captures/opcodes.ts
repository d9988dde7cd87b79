import { readFile, stat } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { codeOf, messageOf } from '../../common/errors.js';
import { OPCODE_ORIGINS, type OpcodeTableOrigin } from '../../events/capture.js';
import { checkTableSize, type OpcodeTable, parseOpcodeTable } from '../../packets/opcode-table.js';
import type { Dependencies } from '../dependencies.js';
import { SavedValues } from '../saved-values.js';
import { Layouts } from './layouts.js';
import type { Protocols } from './protocols.js';
import { installTable, OPCODE_TABLES } from './saved-tables.js';

export type LoadedTable = OpcodeTable & OpcodeTableOrigin;

/** Opcode tables. The current one is whichever was loaded last, from the user's file or by a download. */
export class Opcodes {
  /** Why the user's file could not be loaded, if it exists. */
  fileError: string | undefined;
  lastRefreshError: string | undefined;
  readonly #deps: Dependencies;
  readonly #origins: SavedValues<OpcodeTableOrigin>;
  readonly #parsed = new LRUCache<string, LoadedTable>({ max: 4 });
  #fileStamp: string | undefined;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#origins = new SavedValues(OPCODE_ORIGINS, deps.store.state, deps.pipeline);
  }

  /** Undefined until the user has chosen one. */
  get chosenRegion(): string | undefined {
    return this.#deps.configuration.settings.packets.region;
  }

  get filePath(): string {
    const { configuration } = this.#deps;
    return configuration.resolvePath(configuration.settings.packets.opcodesFile);
  }

  /** The table with this hash, or else the current one. */
  async table(pinned?: string): Promise<LoadedTable | undefined> {
    if (!pinned) await this.followFile();
    const sha256 = pinned ?? this.#origins.get('current')?.sha256;
    if (!sha256) return undefined;
    const saved = this.#parsed.has(sha256) ? undefined : this.#deps.store.state.get(OPCODE_TABLES, sha256);
    if (saved) {
      const { base64, ...origin } = saved;
      this.#parsed.set(sha256, { ...origin, ...parseOpcodeTable(Buffer.from(base64, 'base64')) });
    }
    return this.#parsed.get(sha256);
  }

  /** Loads the user's file if its content has changed. Never throws: after a bad file, the last good table stays. */
  followFile(): Promise<void> {
    return this.#origins.inTurn(async () => {
      try {
        await this.#readFile(this.filePath);
      } catch (error) {
        this.fileError = codeOf(error) === 'ENOENT' ? undefined : `${this.filePath}: ${messageOf(error)}`;
      }
    });
  }

  async #readFile(path: string): Promise<void> {
    const { size, mtimeMs, ctimeMs } = await stat(path);
    const stamp = `${path} ${size} ${mtimeMs} ${ctimeMs}`;
    if (stamp === this.#fileStamp) return;
    checkTableSize(size);
    const bytes = await readFile(path);
    const { sha256 } = parseOpcodeTable(bytes);
    // An unchanged file does not undo a later refresh.
    if (sha256 !== this.#origins.get('file')?.sha256) {
      await installTable(this.#deps, bytes, { source: path, origin: 'file' });
      await this.#origins.set('file', this.#origins.get('current'));
    }
    this.#fileStamp = stamp;
    this.fileError = undefined;
  }
}

/** What gives packets their meaning: protocols, names for opcodes, and layouts for payloads. */
export class PacketCatalog {
  readonly opcodes: Opcodes;
  readonly layouts: Layouts;
  readonly protocols: Pick<Protocols, 'list' | 'named'>;

  constructor(deps: Dependencies, protocols: Protocols) {
    this.protocols = protocols;
    this.opcodes = new Opcodes(deps);
    this.layouts = new Layouts(deps.configuration);
  }
}
