import { AfterlogError, codeOf, messageOf } from '../../../common/errors.js';
import { type ConnectorSession, gapEvent, inputOf } from '../../connector.js';
import { Bookmarks } from './bookmarks.js';
import { FolderState, type TrackedLog } from './folder-state.js';
import { type FollowedLog, LINE_ENDS_AFTER_MS } from './followed-log.js';
import { FollowerHealth } from './follower-health.js';
import { type ListedFile, type Listing, list, oldestFirst, siblingsOf, statFile } from './listing.js';
import { LogDetector } from './log-detector.js';
import { type FollowSettings, LogOpener, WRITTEN_AFTER_MS } from './log-opener.js';
import { findCopy, hasCompressedName, isNamedAfter, laterRotations } from './rotation.js';

/** A log that is not the newest is closed after this long without a write, and opened again if it changes. */
const CLOSE_AFTER_MS = 600_000;
const MAX_OPEN = 128;
/** Missing logs are remembered, because they may only be out of reach, as on a drive that is unplugged. */
const MAX_MISSING = 32;

/** Errors that concern one file, and must not stop the others from being read. */
function concernsOneFile(error: unknown): boolean {
  if (!(error instanceof AfterlogError)) return codeOf(error) !== undefined;
  return ['malformed_input', 'unknown_format', 'limit_exceeded', 'conflict'].includes(error.code);
}

/** Follows a file or a folder. Each `poll` stores whatever has been written since the last one. */
export class PathFollower {
  readonly #settings: FollowSettings;
  readonly #session: ConnectorSession;
  readonly #state: FolderState;
  readonly #health: FollowerHealth;
  readonly #bookmarks: Bookmarks;
  readonly #opener: LogOpener;
  /** By inode, as are the next three. It may hold logs that have left the folder, for their late writes. */
  readonly #open = new Map<string, FollowedLog>();
  /** The tracked logs that this run has seen whole, and so has missed nothing of. */
  readonly #watched = new Set<string>();
  readonly #missing = new Set<string>();
  /** The files of this poll: the listed ones, and those that they were rotated to. */
  #files = new Map<string, ListedFile>();
  #listing: Listing;
  #retryAt = Infinity;

  constructor(settings: FollowSettings, session: ConnectorSession) {
    const firstListing = list(settings.path, settings.match);
    const detector = new LogDetector(settings, session.dataDirectory);
    const state = new FolderState(settings, firstListing, (file) => detector.isLog(file, firstListing), session);
    const bookmarks = new Bookmarks(settings.name, session);
    this.#settings = settings;
    this.#session = session;
    this.#listing = firstListing;
    this.#health = new FollowerHealth(session, detector);
    this.#state = state;
    this.#bookmarks = bookmarks;
    const listing = () => this.#listing;
    this.#opener = new LogOpener({ settings, session, state, detector, bookmarks, firstListing, listing });
  }

  /** When the next poll has work to do even if no file changes. */
  get dueAt(): number {
    return Math.min(this.#retryAt, ...[...this.#open.values()].map(({ dueAt }) => dueAt));
  }

  async poll(): Promise<void> {
    const [state, { path, match }] = [this.#state, this.#settings];
    await state.save(this.#listing);
    this.#listing = list(path, match);
    const { files, errors } = this.#listing;
    this.#files = new Map(files.map((file) => [file.inode, file]));
    this.#retryAt = Infinity;
    const isReading = files.some(({ inode }) => this.#open.has(inode));
    this.#health.report(this.#listing, isReading);
    state.addUnseenToBacklog(this.#listing);

    // Tracked logs go first: a new file may be a copy of one, or come after one.
    for (const [inode, log] of this.#open) {
      if (!state.logs.has(inode)) await this.#guard(inode, log.file.name, () => this.#readDeparted(log));
    }
    for (const [inode, tracked] of [...state.logs]) {
      if (!errors.has(tracked.name)) await this.#guard(inode, tracked.name, () => this.#review(inode, tracked));
    }
    const rank = ({ inode }: ListedFile) => (state.logs.get(inode)?.rotated ? 0 : 1);
    for (const file of [...this.#files.values()].sort((a, b) => rank(a) - rank(b) || oldestFirst(a, b))) {
      const isNew = state.logs.get(file.inode)?.key === undefined && !state.isSettled(file);
      if (isNew) await this.#guard(file.inode, file.name, () => this.#begin(file));
    }
    await this.#saveState();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map((log) => log.close()));
  }

  #saveState(): Promise<void> {
    return this.#state.save({ files: [...this.#files.values()], errors: this.#listing.errors });
  }

  async #guard(inode: string, name: string, read: () => Promise<void>): Promise<void> {
    try {
      await read();
    } catch (error) {
      if (!concernsOneFile(error)) throw error;
      const [log, file, code] = [this.#open.get(inode), this.#files.get(inode), codeOf(error)];
      // What was read but not committed is read again from the saved position.
      if (log) await this.#close(log);
      if (code === 'conflict') return this.#retrySoon();
      // Bad content is not read again until the file changes. A system error is retried on the next poll.
      const bad = error instanceof AfterlogError ? file : undefined;
      if (bad) this.#state.settle(bad);
      const isStray = code === 'unknown_format' && this.#listing.isFolder && this.#settings.match === undefined;
      if (!isStray) this.#health.failed(name, messageOf(error), bad?.version);
    }
  }

  #retrySoon(): void {
    this.#retryAt = Date.now() + WRITTEN_AFTER_MS;
  }

  async #begin(file: ListedFile): Promise<void> {
    const state = this.#state;
    const { inode, name } = file;
    const tracked = state.logs.get(inode) ?? { name };
    const files = [...this.#files.values()].filter((other) => state.logs.get(other.inode)?.key !== undefined);
    const areIntact = async () =>
      (await Promise.all(files.map(({ inode }) => this.#open.get(inode)?.isIntact()))).every((it) => it !== false);
    state.track(inode, tracked);
    const log = await this.#opener.begin(file, this.#listing, { files, areIntact });
    if (log === 'later') return this.#retrySoon();
    if (log === 'done') state.forget(inode);
    if (typeof log === 'string') return state.settle(file);

    for (const [other, { key }] of state.logs) if (key === log.key) this.#forget(other);
    for (const other of this.#open.values()) {
      if (other.key === log.key || other.file.inode === inode) await this.#close(other);
    }
    this.#open.set(inode, log);
    state.track(inode, { ...tracked, key: log.key });
    state.setVacated(name, false);
    await this.#saveState();
    if (await this.#read(log, file)) await this.#closeIfQuiet(log);
    else this.#retrySoon();
  }

  /** Reads what is new in a tracked log, wherever it is now. */
  async #review(inode: string, tracked: TrackedLog): Promise<void> {
    const file = this.#locate(inode, tracked);
    if (!file || (tracked.key !== undefined && !(await this.#readOn(file, tracked.key)))) {
      return this.#onLost(inode, tracked);
    }
    this.#missing.delete(inode);
    this.#files.set(inode, file);
    const log = this.#open.get(inode);
    if (file.name !== tracked.name) {
      await log?.pause();
      this.#onRotated(tracked, file);
    } else this.#state.track(inode, { ...tracked, drained: undefined });
    if (log) await this.#closeIfQuiet(log);
    else if (
      !this.#listing.files.includes(file) &&
      Date.now() - file.modifiedAt > CLOSE_AFTER_MS &&
      this.#state.isSettled(file)
    )
      this.#forget(inode);
  }

  #locate(inode: string, { name, key, rotated }: TrackedLog): ListedFile | undefined {
    const { folder } = this.#listing;
    const hasInode = (file: ListedFile | undefined) => file?.inode === inode;
    const file =
      [this.#files.get(inode) ?? statFile(folder, name)].find(hasInode) ??
      (this.#missing.has(inode) ? undefined : siblingsOf(folder, name).find(hasInode));
    if (!file || file.name === name || this.#open.has(inode)) return file;
    // A closed file's inode may have been given to a new file. Content tells them apart, unless there is none yet
    // or a game begins each log alike.
    if (key === undefined) return isNamedAfter(name, file) ? file : undefined;
    return rotated && this.#state.isVacated(file.name) && !this.#state.isSettled(file) ? undefined : file;
  }

  /** Returns false if the file no longer holds the log. */
  async #readOn(file: ListedFile, key: string): Promise<boolean> {
    let log = this.#open.get(file.inode);
    if (log?.isProvisional && log.file.version !== file.version) {
      await this.#close(log);
      log = undefined;
    }
    if (!log && this.#state.isSettled(file)) {
      this.#watched.add(file.inode);
      return true;
    }
    const opened = log ?? (await this.#opener.resume(file, key));
    if (typeof opened === 'string') return opened === 'later';
    this.#open.set(file.inode, opened);
    return this.#read(opened, file);
  }

  /** Reads even if the listing shows no change: Windows is slow to show the growth of a file that is held open. */
  async #read(log: FollowedLog, file: ListedFile): Promise<boolean> {
    log.file = file;
    this.#watched.add(file.inode);
    const continues = await log.catchUp();
    this.#state.backlogRead(file);
    return continues;
  }

  #onRotated({ name, key, rotated }: TrackedLog, file: ListedFile): void {
    if (!rotated) this.#state.setVacated(name, true);
    this.#state.track(file.inode, { name: file.name, key, rotated: true });
    this.#files.set(file.inode, file);
    for (const later of laterRotations(file, siblingsOf(this.#listing.folder, file.name), rotated ? undefined : name)) {
      if (this.#state.logs.has(later.inode)) continue;
      this.#state.track(later.inode, { name: later.name, rotated: true });
      this.#files.set(later.inode, later);
    }
  }

  /** A tracked log was truncated, deleted, replaced or moved out of sight. */
  async #onLost(inode: string, tracked: TrackedLog): Promise<void> {
    const { name, key, rotated } = tracked;
    const isReplaced = statFile(this.#listing.folder, name) !== undefined;
    const log = this.#open.get(inode);
    if (this.#missing.has(inode) && !isReplaced) return log && this.#readDeparted(log);
    const isReadable = await log?.catchUp();
    this.#opener.forget(inode);
    if (await this.#continueInCopy(inode, tracked)) return;

    if (log && isReadable) {
      log.expectWrites();
      await log.pause();
      await this.#readDeparted(log);
    } else if (log) await this.#finish(log);
    else await this.#bookmarks.flushSaved(key);

    const drained = tracked.drained ?? (this.#watched.has(inode) || undefined);
    if (isReplaced || rotated || key === undefined) this.#forget(inode);
    else this.#markMissing(inode, { ...tracked, drained });
    if (!isReplaced || rotated || key === undefined) return;
    this.#state.setVacated(name, true);
    if (drained) return;
    const reason = `${name} was replaced while it was not followed; its last lines may be missing`;
    const source = this.#settings.name;
    await this.#session.send({ input: inputOf(source), source, events: [gapEvent({ reason })] });
  }

  async #continueInCopy(inode: string, tracked: TrackedLog): Promise<boolean> {
    const state = this.#state;
    const progress = this.#bookmarks.saved(tracked.key)?.progress;
    const untracked = siblingsOf(this.#listing.folder, tracked.name).filter((file) => !state.logs.get(file.inode)?.key);
    const { file: copy, isComplete } = (progress && (await findCopy(tracked.name, progress, untracked))) ?? {};
    if (!copy) return false;
    this.#files.set(copy.inode, copy);
    if (!isComplete) {
      state.settle(copy);
      return false;
    }
    const log = this.#open.get(inode);
    if (log) await this.#close(log);
    this.#forget(inode);
    // It may have been passed over while the log still held the same lines.
    state.unsettle(copy);
    // A compressed copy is read whole, as a new file whose start is stored already.
    const key = hasCompressedName(copy) ? undefined : tracked.key;
    if (copy.name === tracked.name) state.track(copy.inode, tracked);
    else this.#onRotated({ ...tracked, key }, copy);
    if (key !== undefined) await this.#readOn(copy, key);
    return true;
  }

  #markMissing(inode: string, tracked: TrackedLog): void {
    this.#state.track(inode, tracked);
    const [oldest = inode] = this.#missing.add(inode);
    if (this.#missing.size > MAX_MISSING) this.#forget(oldest);
  }

  #forget(inode: string): void {
    this.#state.forget(inode);
    this.#watched.delete(inode);
    this.#missing.delete(inode);
  }

  async #readDeparted(log: FollowedLog): Promise<void> {
    if (!(await log.catchUp()) || log.quietMs > CLOSE_AFTER_MS || (await log.blocksItsName())) await this.#finish(log);
  }

  async #closeIfQuiet(log: FollowedLog): Promise<void> {
    const isCrowded = this.#open.size > MAX_OPEN;
    if (log.quietMs < LINE_ENDS_AFTER_MS && !isCrowded) return;
    const state = this.#state;
    const newest = this.#listing.files.findLast((file) => state.logs.has(file.inode) || !state.isSettled(file));
    if (newest?.inode === log.file.inode) return;
    if (log.quietMs < CLOSE_AFTER_MS && !isCrowded) return log.pause();
    await this.#finish(log);
    state.settle(log.file);
  }

  async #finish(log: FollowedLog): Promise<void> {
    await log.finish();
    await this.#close(log);
  }

  #close(log: FollowedLog): Promise<void> {
    this.#open.delete(log.file.inode);
    return log.close();
  }
}
