import { basename } from 'node:path';
import { isData } from '../../../events/event.js';
import type { ConnectorSession } from '../../connector.js';
import type { ListedFile, Listing } from './listing.js';

/** A file that the connector keeps track of, whatever it is renamed to. */
export interface TrackedLog {
  name: string;
  /** Its position key. Absent until it holds a line. */
  key?: string;
  /** It has left the name under which it was written. */
  rotated?: true;
  /** It had been read to its end when it went missing. */
  drained?: true;
}

interface SavedState {
  /** The files that existed at the first start, by inode. Each is removed once it has been read to that size. */
  backlog: Record<string, { name: string; bytes: number }>;
  /** The `version` of each file that needs no more reading, so that a restart does not hash the whole folder. */
  settled: string[];
  /** Files that existed at the first start, but for which `stat` failed. */
  unseen?: string[];
  /** By inode. */
  logs?: Record<string, TrackedLog>;
  /** The names at which a log has ended, so that the next file of that name is a new log. */
  vacated?: string[];
  /** What release 0.1 saved in place of `logs`, for a single file. */
  current?: { inode: string; key: string };
}

const MAX_VACATED = 32;

const isSavedState = (value: unknown): value is SavedState => isData(value) && Array.isArray(value.settled);

/** A file connector's saved state for its path. Progress within each file is saved separately, by `Bookmark`. */
export class FolderState {
  /** By inode. */
  readonly #logs: Map<string, TrackedLog>;
  readonly #name: string;
  readonly #key: string;
  readonly #readsAll: boolean;
  readonly #session: ConnectorSession;
  readonly #saved: SavedState;
  #settled: Set<string>;
  #revision: number;
  #changed = false;

  constructor(
    settings: { name: string; path: string; from: string; match?: string; format?: string },
    { files, errors }: Listing,
    isLog: (file: ListedFile) => boolean,
    session: ConnectorSession,
  ) {
    this.#name = settings.name;
    const { name, path, from, match, format } = settings;
    // With another `match` or `format`, other files are logs, so it counts as a first start.
    this.#key = JSON.stringify(['folder', name, path, from, ...(match || format ? [match, format] : [])]);
    this.#readsAll = from === 'all';
    this.#session = session;
    const position = session.position(this.#key);
    this.#revision = position?.revision ?? 0;
    if (isSavedState(position?.value)) this.#saved = position.value;
    else {
      const newest = files.findLast(isLog) ?? files.at(-1);
      const skipped = this.#readsAll ? [] : files.filter((file) => file !== newest);
      const backlog = Object.fromEntries(files.map(({ inode, name, size }) => [inode, { name, bytes: size }]));
      this.#saved = { backlog, settled: skipped.map(({ version }) => version), unseen: [...errors.keys()] };
      this.#changed = true;
    }
    const {
      settled,
      current,
      logs = current && { [current.inode]: { name: basename(path), key: current.key } },
    } = this.#saved;
    this.#settled = new Set(settled);
    this.#logs = new Map(Object.entries(logs ?? {}));
  }

  get logs(): ReadonlyMap<string, TrackedLog> {
    return this.#logs;
  }

  track(inode: string, log: TrackedLog): void {
    this.#changed ||= JSON.stringify(log) !== JSON.stringify(this.#logs.get(inode));
    this.#logs.set(inode, log);
  }

  forget(inode: string): void {
    if (this.#logs.delete(inode)) this.#changed = true;
  }

  isVacated(name: string): boolean {
    return this.#saved.vacated?.includes(name) ?? false;
  }

  setVacated(name: string, isVacated: boolean): void {
    if (isVacated === this.isVacated(name)) return;
    const { vacated = [] } = this.#saved;
    this.#saved.vacated = isVacated ? [...vacated, name].slice(-MAX_VACATED) : vacated.filter((it) => it !== name);
    this.#changed = true;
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

  unsettle({ version }: ListedFile): void {
    if (this.#settled.delete(version)) this.#changed = true;
  }

  settle({ version }: ListedFile): void {
    this.#settled.add(version);
    this.#changed = true;
  }

  /** Commits any changes. Unlisted files are forgotten, unless a listing error means that they may still exist. */
  async save({ files, errors }: Pick<Listing, 'files' | 'errors'>): Promise<void> {
    if (!this.#changed) return;
    this.#changed = false;
    const listed = new Set(files.map(({ version }) => version));
    const settled = [...this.#settled].filter((version) => errors.size > 0 || listed.has(version));
    this.#settled = new Set(settled);
    const position = {
      key: this.#key,
      revision: ++this.#revision,
      value: structuredClone({ ...this.#saved, settled, logs: Object.fromEntries(this.#logs), current: undefined }),
    };
    await this.#session.send({ input: this.#key, source: this.#name, events: [], position });
  }
}
