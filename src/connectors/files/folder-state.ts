import { isData } from '../../events/event.js';
import type { ConnectorSession } from '../connector.js';
import { type ListedFile, type Listing, mayBeLog } from './listing.js';

interface SavedState {
  /** The files that existed at the first start, by inode. Each is removed once it has been read to that size. */
  backlog: Record<string, { name: string; bytes: number }>;
  /** The `version` of each file that needs no more reading, so that a restart does not hash the whole folder. */
  settled: string[];
  /** Files that existed at the first start, but for which `stat` failed. */
  unseen?: string[];
  /** When the path is a single file: the file last followed there, and its position key. */
  current?: { inode: string; key: string };
}

const isSavedState = (value: unknown): value is SavedState => isData(value) && Array.isArray(value.settled);

/** A file connector's saved state for its path. Progress within each file is saved separately, by `Bookmark`. */
export class FolderState {
  readonly #name: string;
  readonly #key: string;
  readonly #readsAll: boolean;
  readonly #session: ConnectorSession;
  readonly #saved: SavedState;
  #settled: Set<string>;
  #revision: number;
  #changed = false;

  constructor(
    settings: { name: string; path: string; from: string },
    { files, errors }: Listing,
    session: ConnectorSession,
  ) {
    this.#name = settings.name;
    this.#key = JSON.stringify(['folder', settings.name, settings.path, settings.from]);
    this.#readsAll = settings.from === 'all';
    this.#session = session;
    const position = session.position(this.#key);
    this.#revision = position?.revision ?? 0;
    if (isSavedState(position?.value)) this.#saved = position.value;
    else {
      const newest = files.findLast(mayBeLog) ?? files.at(-1);
      const skipped = this.#readsAll ? [] : files.filter((file) => file !== newest);
      const backlog = Object.fromEntries(files.map(({ inode, name, size }) => [inode, { name, bytes: size }]));
      this.#saved = { backlog, settled: skipped.map(({ version }) => version), unseen: [...errors.keys()] };
      this.#changed = true;
    }
    this.#settled = new Set(this.#saved.settled);
  }

  get current(): SavedState['current'] {
    return this.#saved.current;
  }

  set current(current: SavedState['current']) {
    this.#changed ||= JSON.stringify(current) !== JSON.stringify(this.#saved.current);
    this.#saved.current = current;
  }

  /** Adds `unseen` files that have become readable to the backlog, so that their content does not count as live. */
  addUnseenToBacklog({ files }: Listing): void {
    for (const file of files.filter(({ name }) => this.#saved.unseen?.includes(name))) {
      this.#saved.unseen = this.#saved.unseen?.filter((name) => name !== file.name);
      this.#saved.backlog[file.inode] = { name: file.name, bytes: file.size };
      if (!this.#readsAll) this.settle(file);
      this.#changed = true;
    }
  }

  /**
   * How many of the file's bytes predate the first start. Zero if it has shrunk, or is a new file on a reused inode.
   */
  backlogBytes({ inode, name, size }: ListedFile): number {
    const backlog = this.#saved.backlog[inode];
    return backlog && backlog.bytes <= size && (backlog.name === name || backlog.bytes === size) ? backlog.bytes : 0;
  }

  backlogRead({ inode }: ListedFile): void {
    this.#changed ||= inode in this.#saved.backlog;
    delete this.#saved.backlog[inode];
  }

  isSettled({ version }: ListedFile): boolean {
    return this.#settled.has(version);
  }

  settle({ version }: ListedFile): void {
    this.#settled.add(version);
    this.#changed = true;
  }

  /** Commits any changes. Unlisted files are forgotten, unless a listing error means that they may still exist. */
  async save({ files, errors }: Listing): Promise<void> {
    if (!this.#changed) return;
    this.#changed = false;
    const listed = new Set(files.map(({ version }) => version));
    const settled = [...this.#settled].filter((version) => errors.size > 0 || listed.has(version));
    this.#settled = new Set(settled);
    const position = {
      key: this.#key,
      revision: ++this.#revision,
      value: structuredClone({ ...this.#saved, settled }),
    };
    await this.#session.send({ input: this.#key, source: this.#name, events: [], position });
  }
}
