import type { FileHandle } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import type { LineFormat } from '../../../formats/format.js';
import { type ConnectorSession, inputOf } from '../../connector.js';
import { loadFormats } from '../../format-files.js';
import { Bookmark, type FileProgress, isFileProgress } from '../bookmark.js';
import { ContentMatcher } from '../content-matcher.js';
import { LineReader } from '../line-reader.js';
import { contentOf, hashAlong, readAt } from './content.js';
import { type ListedFile, statFile } from './listing.js';

export interface NewLog {
  file: ListedFile;
  handle: FileHandle;
  format: LineFormat;
  /** Another log has ended at its name. */
  isSuccessor: boolean;
  /** The position keys of the connector's other files. */
  keysInUse: Set<string | undefined>;
}

const HEAD_BYTES = 4096;

/** Whether a log's first lines tell the time. If so, two files that begin alike hold the same events. */
function hasOwnTimes(format: LineFormat, head: Buffer): boolean {
  const now = Date.now();
  const reader = new LineReader(format, { now, liveTime: () => now }, new Bookmark(''));
  const events = [...reader.take(head).events, ...reader.flush().events];
  return events.some(({ timestamp = now }) => timestamp !== now);
}

function isStillThere({ path, inode }: NonNullable<FileProgress['follower']>): boolean {
  try {
    return statFile(dirname(path), basename(path))?.inode === inode;
  } catch {
    return true;
  }
}

/**
 * Gives each followed file its bookmark. Content alone cannot decide that, because a game may begin every log with the
 * same lines, so a bookmark also names the file that it belongs to.
 */
export class Bookmarks {
  readonly #name: string;
  readonly #session: ConnectorSession;

  constructor(name: string, session: ConnectorSession) {
    this.#name = name;
    this.#session = session;
  }

  saved(key: string | undefined): { key: string; revision: number; progress: FileProgress } | undefined {
    const position = key === undefined ? undefined : this.#session.position(key);
    return key && isFileProgress(position?.value)
      ? { key, revision: position.revision, progress: position.value }
      : undefined;
  }

  /** Undefined if the file no longer begins with what was read under that key. */
  async resume(key: string, file: ListedFile, handle: FileHandle): Promise<Bookmark | undefined> {
    const saved = this.saved(key);
    if (!saved || this.#isAnothers(saved.progress, file)) return undefined;
    const fingerprint = await hashAlong(contentOf(handle), saved.progress);
    if (fingerprint?.offset !== saved.progress.end[0]) return undefined;
    return this.#claim(new Bookmark(key, saved, fingerprint), file);
  }

  /** Continues what an import or another file has stored of this content. Undefined if all of it is stored. */
  async begin({ file, handle, format, isSuccessor, keysInUse }: NewLog): Promise<Bookmark | undefined> {
    const head = await readAt(handle, 0, HEAD_BYTES);
    const isDated = hasOwnTimes(format, head);
    const mayContinue = (key: string, progress: FileProgress) => {
      const { follower } = progress;
      if (keysInUse.has(key) || this.#isAnothers(progress, file)) return false;
      if (!follower || isDated) return true;
      return !isSuccessor && (follower.name === this.#name || follower.inode === file.inode);
    };
    const { bookmark, isOlderCopy } = await new ContentMatcher(head, this.#session, mayContinue).match(
      contentOf(handle),
    );
    return isOlderCopy ? undefined : this.#claim(bookmark, file);
  }

  /** Stores the record that was held back in a saved position, for when its decoder will be given no more lines. */
  async flushSaved(key: string | undefined): Promise<void> {
    const saved = this.saved(key);
    if (!saved?.progress.format) return;
    const format = loadFormats(this.#session.dataDirectory).lineFormat(saved.progress.format);
    const reader = format && new LineReader(format, { now: Date.now() }, new Bookmark(saved.key, saved));
    if (!reader?.hasPendingRecord) return;
    const { events, progress } = reader.flush();
    const position = { key: saved.key, revision: saved.revision + 1, value: { ...saved.progress, ...progress } };
    await this.#session.send({ input: inputOf(this.#name), source: this.#name, events, position });
  }

  /** Whether another connector follows this content in a file of its own. */
  #isAnothers({ follower }: FileProgress, { inode }: ListedFile): boolean {
    return follower !== undefined && follower.name !== this.#name && follower.inode !== inode && isStillThere(follower);
  }

  /** Commits before any line is read. If two files race for one bookmark, the second fails here with `conflict`. */
  async #claim(bookmark: Bookmark, { path, inode }: ListedFile): Promise<Bookmark> {
    const follower = { name: this.#name, path, inode };
    if (JSON.stringify(follower) === JSON.stringify(bookmark.progress?.follower)) return bookmark;
    const position = bookmark.advance({ follower });
    await this.#session.send({ input: bookmark.key, source: this.#name, events: [], position });
    return bookmark;
  }
}
