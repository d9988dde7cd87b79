import { type FileHandle, open } from 'node:fs/promises';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';
import { detectFormat, isEnoughToDetect, isLineFormat, unknownFormat } from '../../formats/detect.js';
import type { DecodeOptions } from '../../formats/format.js';
import { peek } from '../../formats/peek.js';
import { isCompressed } from '../../formats/unwrap.js';
import { type ConnectorSession, gapEvent, inputOf } from '../connector.js';
import { FolderMemory } from './folder-memory.js';
import { contentOf, FollowedLog } from './followed-log.js';
import { type ListedFile, type Listing, list, siblingWithInode } from './listing.js';
import { readWhole } from './read-whole.js';

export interface FollowerSettings extends Omit<DecodeOptions, 'now'> {
  name: string;
  path: string;
  from: 'newest' | 'all';
}

interface OpenLog {
  log: FollowedLog;
  handle: FileHandle;
  file: ListedFile;
  changedAt: number;
}

/** How long a log must be still, once a newer file is there, to count as ended. */
const ENDED_AFTER_MS = 1500;
/** An archive cannot be read in part, so it is left until its writer has paused this long. */
const WRITTEN_AFTER_MS = 250;

/** Errors that concern one file, and must not stop the others from being read. */
function concernsOneFile(error: unknown): boolean {
  if (!(error instanceof AfterlogError)) return codeOf(error) !== undefined;
  return ['malformed_input', 'unknown_format', 'limit_exceeded'].includes(error.code);
}

/** Brings the store up to date with a file or a folder, each time that it is asked to look. */
export class Follower {
  readonly #settings: FollowerSettings;
  readonly #session: ConnectorSession;
  readonly #memory: FolderMemory;
  /** By inode. */
  readonly #open = new Map<string, OpenLog>();
  /** A locked file fails at every look, and is worth one warning until it recovers. */
  #warnings = new Set<string>();
  #earlierWarnings = new Set<string>();
  #listing: Listing;

  constructor(settings: FollowerSettings, session: ConnectorSession) {
    this.#settings = settings;
    this.#session = session;
    this.#listing = list(settings.path);
    this.#memory = new FolderMemory(settings, this.#listing, session);
  }

  async look(): Promise<void> {
    const { path } = this.#settings;
    await this.#memory.save(this.#listing);
    this.#listing = list(path);
    const { isFolder, files, faults } = this.#listing;
    if (isFolder || files[0]) this.#session.up();
    else this.#session.down(`${path} does not exist yet; waiting for it.`);
    this.#memory.meetUnseen(this.#listing);
    [this.#earlierWarnings, this.#warnings] = [this.#warnings, new Set()];
    for (const [name, reason] of faults) this.#warnOnce(`${name}: ${reason}`);

    for (const followed of this.#open.values()) {
      if (files.some(({ inode }) => inode === followed.file.inode)) continue;
      await followed.log.catchUp();
      await this.#retire(followed);
    }
    if (!isFolder) await this.#readRotatedAway(files[0]);
    for (const file of files) await this.#tolerantly(file, () => this.#update(file));
    await this.#retireEnded();
    await this.#memory.save(this.#listing);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map(({ handle }) => handle.close()));
  }

  async #tolerantly(file: ListedFile, read: () => Promise<void>): Promise<void> {
    try {
      await read();
    } catch (error) {
      if (!concernsOneFile(error)) throw error;
      // A fault in the content stays until the file changes; one of the system is tried again.
      if (error instanceof AfterlogError) this.#memory.settle(file);
      const isStranger = this.#listing.isFolder && codeOf(error) === 'unknown_format';
      if (!isStranger) this.#warnOnce(`${file.name}: ${messageOf(error)}`);
    }
  }

  #warnOnce(message: string): void {
    if (!this.#earlierWarnings.has(message)) this.#session.warn(message);
    this.#warnings.add(message);
  }

  async #update(file: ListedFile): Promise<void> {
    const followed = this.#open.get(file.inode);
    if (followed) {
      // Read even if the listing shows no change: Windows is slow to show the growth of a file that is held open.
      if (followed.file.version !== file.version) Object.assign(followed, { file, changedAt: performance.now() });
      if (await followed.log.catchUp()) return;
      await this.#retire(followed);
    }
    if (!this.#memory.isSettled(file)) await this.#begin(file);
  }

  async #begin(file: ListedFile): Promise<void> {
    const handle = await open(file.path);
    try {
      const log = await this.#openLog(file, handle);
      if (!log) return;
      const followed = { log, handle, file, changedAt: performance.now() };
      this.#open.set(file.inode, followed);
      if (!this.#listing.isFolder) await this.#noteCurrent(followed);
      await log.catchUp();
      this.#memory.backlogRead(file);
    } finally {
      if (!this.#open.has(file.inode)) await handle.close();
    }
  }

  /** Returns a log to follow; anything else is dealt with here. */
  async #openLog(file: ListedFile, handle: FileHandle): Promise<FollowedLog | undefined> {
    const { name, path, from, ...decoding } = this.#settings;
    const options = { ...decoding, now: Date.now() };
    const backlogBytes = this.#memory.backlogBytes(file);
    const { head, ended } = await peek(contentOf(handle), (head) => isCompressed(head) || isEnoughToDetect(head));
    const format = isCompressed(head) ? undefined : detectFormat(head, false);

    if (format && isLineFormat(format)) {
      const origin = { name, fileName: file.name, options, backlogBytes };
      const log = await FollowedLog.open(handle, head, format, origin, this.#session);
      if (log) return log;
    } else if (format || isCompressed(head)) {
      if (Math.abs(Date.now() - file.modifiedAt) < WRITTEN_AFTER_MS) return undefined;
      const reading = { options, source: () => name, imported: backlogBytes > 0 };
      const { problems } = await readWhole(contentOf(handle), reading, this.#session);
      if (problems[0]) this.#session.warn(`skipped ${file.name} ${problems[0]}`);
      this.#memory.backlogRead(file);
    } else if (!ended || /\S.*\n/.test(head.toString())) throw unknownFormat();
    this.#memory.settle(file);
    return undefined;
  }

  async #retire({ log, handle, file }: OpenLog): Promise<void> {
    await log.finish();
    this.#open.delete(file.inode);
    this.#memory.current = undefined;
    await handle.close();
  }

  async #retireEnded(): Promise<void> {
    const newest = this.#listing.files.findLast(({ inode }) => this.#open.has(inode));
    for (const followed of this.#open.values()) {
      if (followed.file.inode === newest?.inode || performance.now() - followed.changedAt < ENDED_AFTER_MS) continue;
      await this.#retire(followed);
      this.#memory.settle(followed.file);
    }
  }

  /** A single file that was rotated while nobody watched may have an unread end under its new name. */
  async #readRotatedAway(successor: ListedFile | undefined): Promise<void> {
    const { current } = this.#memory;
    if (!current || !successor || this.#open.size > 0 || successor.inode === current.inode) return;
    const rotated = siblingWithInode(this.#settings.path, current.inode);
    if (!rotated) return;
    await this.#tolerantly(rotated, () => this.#begin(rotated));
    const followed = this.#open.get(rotated.inode);
    if (followed) await this.#retire(followed);
  }

  async #noteCurrent({ file, log }: OpenLog): Promise<void> {
    const { name } = this.#settings;
    const before = this.#memory.current;
    this.#memory.current = { inode: file.inode, key: log.key };
    if (before && before.key !== log.key) {
      const reason = `${file.name} was replaced while it was not followed; its last lines may be missing`;
      await this.#session.send({ input: inputOf(name), source: name, events: [gapEvent({ reason })] });
    }
    await this.#memory.save(this.#listing);
  }
}
