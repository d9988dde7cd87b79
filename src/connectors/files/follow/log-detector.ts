import { closeSync, openSync, readSync } from 'node:fs';
import { messageOf } from '../../../common/errors.js';
import type { Format, FormatDetector } from '../../../formats/detect.js';
import { isCompressed, PIECE_BYTES } from '../../../formats/unwrap.js';
import { loadFormats } from '../../format-files.js';
import { withoutLeadingNuls } from '../line-reader.js';
import { type ListedFile, type Listing, list } from './listing.js';

export interface Selection {
  path: string;
  match?: string;
  format?: string;
}

/** Format files may be added or edited while a connector runs. */
const RELOAD_AFTER_MS = 2000;
const NAMES_SHOWN = 3;

function readHead({ path }: ListedFile): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(PIECE_BYTES);
    return buffer.subarray(0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}

/** Whether more may yet be written that shows the content's format. */
export const isTooShortToTell = (head: Buffer) => !head.includes(0) && !/\S.*[\r\n]/.test(head.toString());

function someNames(files: ListedFile[]): string {
  const names = files.slice(-NAMES_SHOWN).map(({ name }) => name);
  return names.join(', ') + (files.length > names.length ? ` and ${files.length - names.length} more` : '');
}

/** Decides which of a connector's files are logs, and says why none is. Games keep other files beside their logs. */
export class LogDetector {
  readonly #selection: Selection;
  readonly #dataDirectory: string;
  #loaded: { formats: FormatDetector; at: number };

  /** Throws if the chosen `format` does not exist. */
  constructor(selection: Selection, dataDirectory: string) {
    this.#selection = selection;
    this.#dataDirectory = dataDirectory;
    this.#loaded = this.#load();
  }

  get formats(): FormatDetector {
    if (performance.now() - this.#loaded.at > RELOAD_AFTER_MS) this.#loaded = this.#load();
    return this.#loaded.formats;
  }

  /** A format that any file fits is read only where the user has pointed at the file or chosen the format. */
  accepts(format: Format, { isFolder }: Listing): boolean {
    const { match, format: chosen } = this.#selection;
    return !format.isFallback || !isFolder || match !== undefined || chosen !== undefined;
  }

  isLog(file: ListedFile, listing: Listing): boolean {
    return this.#examine(file, listing).isLog;
  }

  /** Why nothing can be read from the listed files, and what to set. Undefined if one is a log, or may become one. */
  whyNothingIsRead(listing: Listing): string | undefined {
    const { path, match } = this.#selection;
    const { isFolder, files, errors } = listing;
    if (!isFolder && !files[0]) return `${path} does not exist yet; waiting for it.`;
    const obstacles = [...errors].map(([name, message]) => `${name}: ${message}.`);
    for (const file of files.toReversed()) {
      const { isLog, obstacle, isStray } = this.#examine(file, listing);
      if (isLog) return undefined;
      // A stray file is named first, because a setting can have it read.
      if (obstacle) obstacles[isStray ? 'unshift' : 'push'](`${file.name}: ${obstacle}`);
    }
    const [reason] = obstacles;
    if (reason) return isFolder ? `No file in ${path} is read. ${reason}` : reason;
    const others = match === undefined || files[0] ? [] : list(path).files;
    return others[0] && `No file in ${path} matches "${match}". It holds ${someNames(others)}.`;
  }

  #load() {
    return { formats: loadFormats(this.#dataDirectory, this.#selection.format), at: performance.now() };
  }

  #examine(file: ListedFile, listing: Listing): { isLog: boolean; obstacle?: string; isStray?: true } {
    const { formats } = this;
    try {
      const raw = readHead(file);
      const head = withoutLeadingNuls(raw);
      if (isCompressed(raw) || (head.length === 0 && raw.length > 0)) return { isLog: true };
      const format = head.length > 0 ? formats.detect(head, raw.length >= file.size) : undefined;
      if (format && this.accepts(format, listing)) return { isLog: true };
      if (isTooShortToTell(head)) return { isLog: false };
      if (!format) throw formats.unknownFormat(head);
      const remedy = `set "match" to the names of the logs, such as "*.log", or set "format"`;
      return { isLog: false, isStray: true, obstacle: `It reads as "${format.name}", which may be no log: ${remedy}.` };
    } catch (error) {
      return { isLog: false, obstacle: messageOf(error) };
    }
  }
}
