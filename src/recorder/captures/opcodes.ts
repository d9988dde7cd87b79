import { readFile, stat } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { codeOf, messageOf } from '../../common/errors.js';
import { OPCODE_ORIGINS, type OpcodeTableOrigin } from '../../events/capture.js';
import { checkTableSize, type OpcodeTable, parseOpcodeTable } from '../../packets/opcode-table.js';
import type { Dependencies } from '../dependencies.js';
import { SavedValues } from '../saved-values.js';
import { Layouts } from './layouts.js';
import { installTable, OPCODE_TABLES } from './saved-tables.js';

export type LoadedTable = OpcodeTable & OpcodeTableOrigin;

/** Opcode tables. The current one is the latest to have come, from the user's file or from a refresh. */
export class Opcodes {
  /** Why the user's file is not in use, if it is there. */
  fileError: string | undefined;
  lastRefreshError: string | undefined;
  readonly #parts: Dependencies;
  readonly #origins: SavedValues<OpcodeTableOrigin>;
  readonly #parsed = new LRUCache<string, LoadedTable>({ max: 4 });
  #fileStamp: string | undefined;

  constructor(parts: Dependencies) {
    this.#parts = parts;
    this.#origins = new SavedValues(OPCODE_ORIGINS, parts.store.state, parts.pipeline);
  }

  get defaultRegion(): string {
    return this.#parts.configuration.settings.packets.region;
  }

  get filePath(): string {
    const { configuration } = this.#parts;
    return configuration.resolvePath(configuration.settings.packets.opcodesFile);
  }

  /** The table with this hash, or else the current one. */
  async table(pinned?: string): Promise<LoadedTable | undefined> {
    if (!pinned) await this.followFile();
    const sha256 = pinned ?? this.#origins.get('current')?.sha256;
    if (!sha256) return undefined;
    const saved = this.#parsed.has(sha256) ? undefined : this.#parts.store.state.get(OPCODE_TABLES, sha256);
    if (saved) {
      const { base64, ...origin } = saved;
      this.#parsed.set(sha256, { ...origin, ...parseOpcodeTable(Buffer.from(base64, 'base64')) });
    }
    return this.#parsed.get(sha256);
  }

  /** Takes up the user's file if its content has changed. Never throws: a bad file leaves the last good table. */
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
      await installTable(this.#parts, bytes, { source: path, origin: 'file' });
      await this.#origins.set('file', this.#origins.get('current'));
    }
    this.#fileStamp = stamp;
    this.fileError = undefined;
  }
}

/** What gives packets their meaning: names for opcodes, and layouts for payloads. */
export class PacketCatalog {
  readonly opcodes: Opcodes;
  readonly layouts: Layouts;

  constructor(parts: Dependencies) {
    this.opcodes = new Opcodes(parts);
    this.layouts = new Layouts(parts.configuration);
  }
}
