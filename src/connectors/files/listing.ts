import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../../common/errors.js';
import { detectFormat } from '../../formats/detect.js';
import { isCompressed, PIECE_BYTES } from '../../formats/unwrap.js';

export interface ListedFile {
  path: string;
  name: string;
  /** Stays the same when the file is renamed, but a new file may reuse it. */
  inode: string;
  size: number;
  modifiedAt: number;
  /** Changes when the content does. */
  version: string;
}

export interface Listing {
  isFolder: boolean;
  /** Oldest first. */
  files: ListedFile[];
  /** The error message for each file name on which `stat` failed. */
  errors: Map<string, string>;
}

/** Hidden files, and those that are still being written under a temporary name. */
const IGNORED_NAME = /^\.|\.(tmp|part)$/i;
/** Closing a second handle to the database would drop the recorder's lock on it. */
const DATABASE_NAME = /^afterlog\.db/i;

function statFile(path: string): ListedFile | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats?.isFile() || DATABASE_NAME.test(basename(path))) return undefined;
  const [size, modifiedAt] = [Number(stats.size), Number(stats.mtimeNs) / 1e6];
  const name = basename(path);
  // Some network and cloud drives give every file the number 0.
  const inode = stats.ino === 0n ? `${name}:${stats.birthtimeNs}` : String(stats.ino);
  return { path, name, inode, size, modifiedAt, version: `${inode}:${size}:${stats.mtimeNs}` };
}

function listFolder(folder: string): Listing {
  const files: ListedFile[] = [];
  const errors = new Map<string, string>();
  for (const name of readdirSync(folder).filter((name) => !IGNORED_NAME.test(name))) {
    try {
      const file = statFile(join(folder, name));
      if (file) files.push(file);
    } catch (error) {
      // Windows refuses to statFile a file that is protected, or deleted but still open.
      errors.set(name, messageOf(error));
    }
  }
  files.sort((a, b) => a.modifiedAt - b.modifiedAt || a.name.localeCompare(b.name, 'en', { numeric: true }));
  return { isFolder: true, files, errors };
}

/** Synchronous, so that the connector has listed the existing files before the recorder reports that it is ready. */
export function list(path: string): Listing {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return listFolder(path);
  const file = statFile(path);
  return { isFolder: false, files: file ? [file] : [], errors: new Map() };
}

/** Finds a file that was rotated away under another name. */
export function siblingWithInode(path: string, inode: string): ListedFile | undefined {
  return listFolder(dirname(path)).files.find((file) => file.inode === inode && file.path !== path);
}

/** Whether a file is compressed or in a known format. Games keep other files beside their logs. */
export function mayBeLog({ path, size }: ListedFile): boolean {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    const buffer = Buffer.alloc(PIECE_BYTES);
    const head = buffer.subarray(0, readSync(descriptor, buffer));
    return isCompressed(head) || detectFormat(head, head.length >= size) !== undefined;
  } catch {
    return false;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
