import { type BigIntStats, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, normalize } from 'node:path';
import { globSync } from 'tinyglobby';
import { messageOf } from '../../../common/errors.js';

export interface ListedFile {
  path: string;
  /** Relative to the listing's folder. */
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
  /** The followed folder, or the folder of the followed file. */
  folder: string;
  /** Oldest first. */
  files: ListedFile[];
  /** The error message for each file name on which `stat` failed. */
  errors: Map<string, string>;
}

/** Hidden files, and those that are still being written under a temporary name. */
const IGNORED_NAME = /^\.|\.(tmp|part)$/i;
/** Closing a second handle to the database would drop the recorder's lock on it. */
const DATABASE_NAME = /^afterlog\.db/i;

/** Some network and cloud drives give every file the number 0. */
export const inodeOf = (path: string, { ino, birthtimeNs }: BigIntStats) =>
  ino === 0n ? `${basename(path)}:${birthtimeNs}` : String(ino);

export function statFile(folder: string, name: string): ListedFile | undefined {
  const path = join(folder, name);
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats?.isFile() || DATABASE_NAME.test(basename(path))) return undefined;
  const [inode, size, modifiedAt] = [inodeOf(path, stats), Number(stats.size), Number(stats.mtimeNs) / 1e6];
  return { path, name, inode, size, modifiedAt, version: `${inode}:${size}:${stats.mtimeNs}` };
}

export const oldestFirst = (a: ListedFile, b: ListedFile) =>
  a.modifiedAt - b.modifiedAt || a.name.localeCompare(b.name, 'en', { numeric: true });

function listNames(folder: string, names: string[]): Listing {
  const byInode = new Map<string, ListedFile>();
  const errors = new Map<string, string>();
  for (const name of names.filter((name) => !IGNORED_NAME.test(basename(name))).sort()) {
    try {
      const file = statFile(folder, name);
      // A link and its target are one file.
      if (file && !byInode.has(file.inode)) byInode.set(file.inode, file);
    } catch (error) {
      // Windows refuses to stat a file that is protected, or deleted but still open.
      errors.set(name, messageOf(error));
    }
  }
  return { isFolder: true, folder, files: [...byInode.values()].sort(oldestFirst), errors };
}

/** Synchronous, so that the connector has listed the existing files before the recorder reports that it is ready. */
export function list(path: string, match?: string): Listing {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    const file = statFile(dirname(path), basename(path));
    return { isFolder: false, folder: dirname(path), files: file ? [file] : [], errors: new Map() };
  }
  // Read even with a glob, which would take a folder that it may not read for an empty one.
  const names = readdirSync(path);
  if (match === undefined) return listNames(path, names);
  const pattern = process.platform === 'win32' ? match.replaceAll('\\', '/') : match;
  const matching = globSync(pattern, { cwd: path, caseSensitiveMatch: false, expandDirectories: false });
  return listNames(path, matching.map(normalize));
}

/** The files in the same folder as `name`, whether they are followed or not. */
export function siblingsOf(folder: string, name: string): ListedFile[] {
  try {
    const names = readdirSync(join(folder, dirname(name))).map((sibling) => join(dirname(name), sibling));
    return listNames(folder, names).files;
  } catch {
    return [];
  }
}
