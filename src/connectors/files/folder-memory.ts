import { isData } from '../../events/event.js';
import type { ConnectorSession } from '../connector.js';
import { type ListedFile, type Listing, mayBeLog } from './listing.js';

interface Saved {
  /** The sizes of the files that were there at the first start, by inode, until each has been read that far. */
  backlog: Record<string, { name: string; bytes: number }>;
  /** Versions of files that need no reading, so that a restart does not hash a whole folder. */
  settled: string[];
  /** Names that were there at the first start, but could not be looked at. */
  unseen?: string[];
  /** For a single file: what was last followed at its path. */
  current?: { inode: string; key: string };
}

const isSaved = (value: unknown): value is Saved => isData(value) && Array.isArray(value.settled);

/** What a file connector remembers about its path. Progress within each file is saved with that file's events. */
export class FolderMemory {
  readonly #name: string;
  readonly #key: string;
  readonly #readsAll: boolean;
  readonly #session: ConnectorSession;
  readonly #saved: Saved;
  #settled: Set<string>;
  #revision: number;
  #changed = false;

  constructor(
    settings: { name: string; path: string; from: string },
    { files, faults }: Listing,
    session: ConnectorSession,
  ) {
    this.#name = settings.name;
    this.#key = JSON.stringify(['folder', settings.name, settings.path, settings.from]);
    this.#readsAll = settings.from === 'all';
    this.#session = session;
    const position = session.position(this.#key);
    this.#revision = position?.revision ?? 0;
    if (isSaved(position?.value)) this.#saved = position.value;
    else {
      const newest = files.findLast(mayBeLog) ?? files.at(-1);
      const passedOver = this.#readsAll ? [] : files.filter((file) => file !== newest);
      const backlog = Object.fromEntries(files.map(({ inode, name, size }) => [inode, { name, bytes: size }]));
      this.#saved = { backlog, settled: passedOver.map(({ version }) => version), unseen: [...faults.keys()] };
      this.#changed = true;
    }
    this.#settled = new Set(this.#saved.settled);
  }

  get current(): Saved['current'] {
    return this.#saved.current;
  }

  set current(current: Saved['current']) {
    this.#changed ||= JSON.stringify(current) !== JSON.stringify(this.#saved.current);
    this.#saved.current = current;
  }

  /** What such a file holds when it can first be looked at is backlog too, and not news. */
  meetUnseen({ files }: Listing): void {
    for (const file of files.filter(({ name }) => this.#saved.unseen?.includes(name))) {
      this.#saved.unseen = this.#saved.unseen?.filter((name) => name !== file.name);
      this.#saved.backlog[file.inode] = { name: file.name, bytes: file.size };
      if (!this.#readsAll) this.settle(file);
      this.#changed = true;
    }
  }

  /** A file that has shrunk since, or that only inherited the inode, holds nothing of the backlog. */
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

  /** Commits what has changed, forgetting files that are gone unless one may only be out of sight. */
  async save({ files, faults }: Listing): Promise<void> {
    if (!this.#changed) return;
    this.#changed = false;
    const listed = new Set(files.map(({ version }) => version));
    const settled = [...this.#settled].filter((version) => faults.size > 0 || listed.has(version));
    this.#settled = new Set(settled);
    const position = {
      key: this.#key,
      revision: ++this.#revision,
      value: structuredClone({ ...this.#saved, settled }),
    };
    await this.#session.send({ input: this.#key, source: this.#name, events: [], position });
  }
}
