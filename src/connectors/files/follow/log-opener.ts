import { type FileHandle, open } from 'node:fs/promises';
import { basename } from 'node:path';
import { isLineFormat } from '../../../formats/detect.js';
import type { DecodeOptions, LineFormat } from '../../../formats/format.js';
import { peek } from '../../../formats/peek.js';
import { isCompressed, unwrap } from '../../../formats/unwrap.js';
import type { ConnectorSession } from '../../connector.js';
import type { Bookmark } from '../bookmark.js';
import { readWhole } from '../read-whole.js';
import type { Bookmarks } from './bookmarks.js';
import { afterLeadingNuls, contentOf, isStartOf, withFile } from './content.js';
import type { FolderState } from './folder-state.js';
import { FollowedLog } from './followed-log.js';
import { inodeOf, type ListedFile, type Listing } from './listing.js';
import { isTooShortToTell, type LogDetector, type Selection } from './log-detector.js';

export interface FollowSettings
  extends Selection,
    Pick<DecodeOptions, 'year' | 'timeZone' | 'keepRaw' | 'includeLobby'> {
  name: string;
  from: 'newest' | 'all';
}

interface Dependencies {
  settings: FollowSettings;
  session: ConnectorSession;
  state: FolderState;
  detector: LogDetector;
  bookmarks: Bookmarks;
  /** The files as they were when this run of the connector started. */
  firstListing: Listing;
  /** The files as they are now. */
  listing(): Listing;
}

/** The logs that the connector is following. */
export interface OtherLogs {
  files: ListedFile[];
  areIntact(): Promise<boolean>;
}

/** `later`: try again soon. `empty`: it holds no line yet. `done`: it needs no more reading until it changes. */
export type NotOpened = 'later' | 'empty' | 'done';

/** Compressed files and stream formats must be read whole, so they wait until unmodified for this long. */
export const WRITTEN_AFTER_MS = 250;
/** A log often begins with lines of no particular format, so a new one gets this long to show its own. */
const FORMAT_SHOWS_WITHIN_MS = 500;
const ORIGINALS_TRIED = 16;

const isOlderThan = ({ modifiedAt }: ListedFile, ms: number) => Math.abs(Date.now() - modifiedAt) >= ms;

/** Whether a file only repeats the start of one of the others, as after the first step of a copy-and-truncate. */
async function isCopy(handle: FileHandle, others: ListedFile[]): Promise<boolean> {
  for (const { path } of others.slice(-ORIGINALS_TRIED)) {
    if (await withFile(path, (original) => isStartOf(original, handle)).catch(() => false)) return true;
  }
  return false;
}

/** Decides how to read a file, and opens it at the right place if it is a log to follow. */
export class LogOpener {
  readonly #deps: Dependencies;
  /** By inode. */
  readonly #earlierBytes: Map<string, number>;
  readonly #firstSeenAt = new Map<string, number>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#earlierBytes = new Map(deps.firstListing.files.map(({ inode, size }) => [inode, size]));
  }

  /** Opens a log that was followed before. `done` means that the file no longer holds it. */
  resume(file: ListedFile, key: string): Promise<FollowedLog | NotOpened> {
    return this.#withHandle(file, async (handle) => {
      const { bookmarks, detector } = this.#deps;
      const { format, isProvisional } = await this.#detect(handle);
      if (bookmarks.saved(key)?.progress.format !== format?.name) await bookmarks.flushSaved(key);
      const bookmark = await bookmarks.resume(key, file, handle);
      if (!bookmark) return 'done';
      if (!format || !isLineFormat(format)) throw detector.formats.unknownFormat(Buffer.alloc(0));
      return this.#follow({ file, handle, bookmark, format, isProvisional });
    });
  }

  /** Opens a file that is new to the connector. One that cannot be followed line by line is read whole here. */
  begin(file: ListedFile, listing: Listing, others: OtherLogs): Promise<FollowedLog | NotOpened> {
    return this.#withHandle(file, async (handle) => {
      const { bookmarks, detector, state } = this.#deps;
      const { head, format, isProvisional } = await this.#detect(handle);
      if (!format && !isCompressed(head)) {
        if (isTooShortToTell(head)) return 'empty';
        throw detector.formats.unknownFormat(head);
      }
      if (!format || !isLineFormat(format)) return this.#readWhole(file, handle, listing);
      if (!detector.accepts(format, listing)) return 'done';
      if (isProvisional && this.#isJustBegun(file)) return 'later';

      const isSuccessor = state.isVacated(file.name);
      if (!isSuccessor && (await isCopy(handle, others.files))) return 'done';
      // It may be the copy of a log that has been truncated since it was last read.
      if (!(await others.areIntact())) return 'later';
      const keysInUse = new Set(others.files.map(({ inode }) => state.logs.get(inode)?.key));
      const bookmark = await bookmarks.begin({ file, handle, format, isSuccessor, keysInUse });
      return bookmark ? this.#follow({ file, handle, bookmark, format, isProvisional }) : 'done';
    });
  }

  /** Call this when a file has been truncated or has gone: whatever has its inode next is written live. */
  forget(inode: string): void {
    this.#earlierBytes.delete(inode);
  }

  /** Closes the handle unless a log has taken it. */
  async #withHandle(file: ListedFile, use: (handle: FileHandle) => Promise<FollowedLog | NotOpened>) {
    const handle = await open(file.path);
    let result: FollowedLog | NotOpened = 'later';
    try {
      // It may have been rotated since it was listed.
      const stats = await handle.stat({ bigint: true });
      if (inodeOf(file.path, stats) === file.inode || file.inode.includes(':')) result = await use(handle);
      return result;
    } finally {
      if (typeof result === 'string') await handle.close();
    }
  }

  async #detect(handle: FileHandle) {
    const { formats } = this.#deps.detector;
    const isEnough = (head: Buffer) => head.length > 0 && (isCompressed(head) || formats.isEnough(head));
    const { head, ended } = await peek(afterLeadingNuls(contentOf(handle)), isEnough);
    const format = head.length === 0 || isCompressed(head) ? undefined : formats.detect(head, false);
    return { head, format, isProvisional: ended };
  }

  #isJustBegun(file: ListedFile): boolean {
    const firstSeenAt = this.#firstSeenAt.get(file.inode) ?? Date.now();
    const isJustBegun = Date.now() - firstSeenAt < FORMAT_SHOWS_WITHIN_MS && !isOlderThan(file, FORMAT_SHOWS_WITHIN_MS);
    if (isJustBegun) this.#firstSeenAt.set(file.inode, firstSeenAt);
    else this.#firstSeenAt.delete(file.inode);
    return isJustBegun;
  }

  async #readWhole(file: ListedFile, handle: FileHandle, listing: Listing): Promise<NotOpened> {
    const { settings, session, state, detector } = this.#deps;
    if (!isOlderThan(file, WRITTEN_AFTER_MS)) return 'later';
    const { formats } = detector;
    const { head, ended } = await peek(unwrap(contentOf(handle)), formats.isEnough);
    const format = formats.detect(head, ended);
    if (format && !detector.accepts(format, listing)) return 'done';
    const imported = state.backlogBytes(file) > 0;
    const request = { options: this.#optionsFor(file), formats, source: () => settings.name, imported };
    const { problems } = await readWhole(contentOf(handle), request, session);
    if (problems[0]) session.warn(`skipped ${file.name} ${problems[0]}`);
    state.backlogRead(file);
    return 'done';
  }

  #follow(log: {
    file: ListedFile;
    handle: FileHandle;
    bookmark: Bookmark;
    format: LineFormat;
    isProvisional: boolean;
  }) {
    const { settings, session, state } = this.#deps;
    const { file } = log;
    const [backlogBytes, earlierBytes] = [state.backlogBytes(file), this.#earlierBytes.get(file.inode) ?? 0];
    const origin = { ...log, name: settings.name, options: this.#optionsFor(file), backlogBytes, earlierBytes };
    return FollowedLog.open(origin, session);
  }

  #optionsFor({ name, modifiedAt }: ListedFile): DecodeOptions {
    const { year, timeZone, keepRaw, includeLobby, match } = this.#deps.settings;
    const fileLabel = () => (match !== undefined && this.#deps.listing().files.length > 1 ? name : undefined);
    const evidence = { now: Date.now(), fileName: basename(name), modifiedAt: Math.round(modifiedAt) };
    return { year, timeZone, keepRaw, includeLobby, fileLabel, ...evidence };
  }
}
