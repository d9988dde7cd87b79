import { type FileHandle, open } from 'node:fs/promises';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';
import { detectFormat, isEnoughToDetect, isLineFormat, unknownFormat } from '../../formats/detect.js';
import type { DecodeOptions } from '../../formats/format.js';
import { peek } from '../../formats/peek.js';
import { isCompressed } from '../../formats/unwrap.js';
import { type ConnectorSession, gapEvent, inputOf } from '../connector.js';
import { FolderState } from './folder-state.js';
import { contentOf, FollowedLog } from './followed-log.js';
import { type ListedFile, type Listing, list, siblingWithInode } from './listing.js';
import { readWhole } from './read-whole.js';

export interface PathFollowerSettings extends Omit<DecodeOptions, 'now'> {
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

/** Once a newer log exists, an older one counts as ended after this long without a change. */
const ENDED_AFTER_MS = 1500;
/** Compressed files and stream formats must be read whole, so they wait until unmodified for this long. */
const WRITTEN_AFTER_MS = 250;

/** Errors that concern one file, and must not stop the others from being read. */
function concernsOneFile(error: unknown): boolean {
  if (!(error instanceof AfterlogError)) return codeOf(error) !== undefined;
  return ['malformed_input', 'unknown_format', 'limit_exceeded'].includes(error.code);
}

/** Follows a file or a folder. Each `poll` stores whatever has been written since the last one. */
export class PathFollower {
  readonly #settings: PathFollowerSettings;
  readonly #session: ConnectorSession;
  readonly #state: FolderState;
  /** By inode. */
  readonly #open = new Map<string, OpenLog>();
  /** The warnings of this poll and the previous one. A locked file fails on every poll, but is reported only once. */
  #warnings = new Set<string>();
  #earlierWarnings = new Set<string>();
  #listing: Listing;

  constructor(settings: PathFollowerSettings, session: ConnectorSession) {
    this.#settings = settings;
    this.#session = session;
    this.#listing = list(settings.path);
    this.#state = new FolderState(settings, this.#listing, session);
  }

  async poll(): Promise<void> {
    const { path } = this.#settings;
    await this.#state.save(this.#listing);
    this.#listing = list(path);
    const { isFolder, files, errors } = this.#listing;
    if (isFolder || files[0]) this.#session.up();
    else this.#session.down(`${path} does not exist yet; waiting for it.`);
    this.#state.addUnseenToBacklog(this.#listing);
    [this.#earlierWarnings, this.#warnings] = [this.#warnings, new Set()];
    for (const [name, reason] of errors) this.#warnOnce(`${name}: ${reason}`);

    for (const followed of this.#open.values()) {
      if (files.some(({ inode }) => inode === followed.file.inode)) continue;
      await followed.log.catchUp();
      await this.#closeLog(followed);
    }
    if (!isFolder) await this.#readRotatedAway(files[0]);
    for (const file of files) await this.#catchFileErrors(file, () => this.#update(file));
    await this.#closeEndedLogs();
    await this.#state.save(this.#listing);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map(({ handle }) => handle.close()));
  }

  async #catchFileErrors(file: ListedFile, read: () => Promise<void>): Promise<void> {
    try {
      await read();
    } catch (error) {
      if (!concernsOneFile(error)) throw error;
      // Bad content is not read again until the file changes. A system error is retried on the next poll.
      if (error instanceof AfterlogError) this.#state.settle(file);
      const isUnrelated = this.#listing.isFolder && codeOf(error) === 'unknown_format';
      if (!isUnrelated) this.#warnOnce(`${file.name}: ${messageOf(error)}`);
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
      await this.#closeLog(followed);
    }
    if (!this.#state.isSettled(file)) await this.#begin(file);
  }

  async #begin(file: ListedFile): Promise<void> {
    const handle = await open(file.path);
    try {
      const log = await this.#openLog(file, handle);
      if (!log) return;
      const followed = { log, handle, file, changedAt: performance.now() };
      this.#open.set(file.inode, followed);
      if (!this.#listing.isFolder) await this.#saveCurrent(followed);
      await log.catchUp();
      this.#state.backlogRead(file);
    } finally {
      if (!this.#open.has(file.inode)) await handle.close();
    }
  }

  /** Returns a log to follow if the file has a line format. Any other file is read whole or skipped here. */
  async #openLog(file: ListedFile, handle: FileHandle): Promise<FollowedLog | undefined> {
    const { name, path, from, ...decoding } = this.#settings;
    const options = { ...decoding, now: Date.now() };
    const backlogBytes = this.#state.backlogBytes(file);
    const { head, ended } = await peek(contentOf(handle), (head) => isCompressed(head) || isEnoughToDetect(head));
    const format = isCompressed(head) ? undefined : detectFormat(head, false);

    if (format && isLineFormat(format)) {
      const origin = { name, fileName: file.name, options, backlogBytes };
      const log = await FollowedLog.open(handle, head, format, origin, this.#session);
      if (log) return log;
    } else if (format || isCompressed(head)) {
      if (Math.abs(Date.now() - file.modifiedAt) < WRITTEN_AFTER_MS) return undefined;
      const readOptions = { options, source: () => name, imported: backlogBytes > 0 };
      const { problems } = await readWhole(contentOf(handle), readOptions, this.#session);
      if (problems[0]) this.#session.warn(`skipped ${file.name} ${problems[0]}`);
      this.#state.backlogRead(file);
    } else if (!ended || /\S.*\n/.test(head.toString())) throw unknownFormat();
    this.#state.settle(file);
    return undefined;
  }

  async #closeLog({ log, handle, file }: OpenLog): Promise<void> {
    await log.finish();
    this.#open.delete(file.inode);
    this.#state.current = undefined;
    await handle.close();
  }

  async #closeEndedLogs(): Promise<void> {
    const newest = this.#listing.files.findLast(({ inode }) => this.#open.has(inode));
    for (const followed of this.#open.values()) {
      if (followed.file.inode === newest?.inode || performance.now() - followed.changedAt < ENDED_AFTER_MS) continue;
      await this.#closeLog(followed);
      this.#state.settle(followed.file);
    }
  }

  /** If a single followed file was rotated while the connector was stopped, reads the rest under its new name. */
  async #readRotatedAway(successor: ListedFile | undefined): Promise<void> {
    const { current } = this.#state;
    if (!current || !successor || this.#open.size > 0 || successor.inode === current.inode) return;
    const rotated = siblingWithInode(this.#settings.path, current.inode);
    if (!rotated) return;
    await this.#catchFileErrors(rotated, () => this.#begin(rotated));
    const followed = this.#open.get(rotated.inode);
    if (followed) await this.#closeLog(followed);
  }

  async #saveCurrent({ file, log }: OpenLog): Promise<void> {
    const { name } = this.#settings;
    const before = this.#state.current;
    this.#state.current = { inode: file.inode, key: log.key };
    if (before && before.key !== log.key) {
      const reason = `${file.name} was replaced while it was not followed; its last lines may be missing`;
      await this.#session.send({ input: inputOf(name), source: name, events: [gapEvent({ reason })] });
    }
    await this.#state.save(this.#listing);
  }
}
