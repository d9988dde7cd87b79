import { constants } from 'node:fs';
import { mkdir, open, readdir, realpath, stat } from 'node:fs/promises';
import { basename, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { AfterlogError, codeOf, messageOf, quote } from '../../common/errors.js';
import type { FileReport } from '../../connectors/files/read-whole.js';
import { hidesArchives, redactQuotedInput } from '../../events/privacy.js';
import type { Dependencies } from '../dependencies.js';
import { isDatabaseFile } from '../upkeep.js';
import type { Importer, ImportOptions } from './importer.js';

export interface InboxFile {
  path: string;
  bytes: number;
  modifiedAt: number;
}

export interface InboxReadOptions extends Pick<ImportOptions, 'year' | 'timeZone' | 'keepRaw' | 'format'> {
  signal?: AbortSignal;
  progress?(doneBytes: number, totalBytes: number): void;
}

function isWithin(root: string, path: string): boolean {
  const rest = relative(root, path);
  return rest !== '..' && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

const tryRealpath = (path: string) => realpath(path).catch(() => undefined);

async function evidenceOf(path: string): Promise<Pick<ImportOptions, 'name' | 'modifiedAt'>> {
  const stats = await stat(path).catch(() => undefined);
  return { name: path, modifiedAt: stats?.mtimeMs };
}

/** The files that an agent may import: those that are under `importDirs` once symbolic links are resolved. */
export class Inbox {
  readonly #deps: Dependencies;
  readonly #importer: Importer;

  constructor(deps: Dependencies, importer: Importer) {
    this.#deps = deps;
    this.#importer = importer;
  }

  /** `importDirs`, or by default the inbox folder and the paths that file connectors follow. */
  get places(): string[] {
    const { settings, resolvePath } = this.#deps.configuration;
    const followed = settings.connectors.flatMap((connector) => (connector.type === 'file' ? [connector.path] : []));
    return settings.importDirs?.map(resolvePath) ?? [this.#inbox, ...followed.map(resolvePath)];
  }

  /** Newest first. It does not look into subfolders, though their files may be imported. */
  async list(): Promise<InboxFile[]> {
    const inPlace = (place: string) =>
      readdir(place).then(
        (names) => names.map((name) => join(place, name)),
        () => [place],
      );
    const roots = await this.#roots();
    const files: InboxFile[] = [];
    for (const path of new Set((await Promise.all(this.places.map(inPlace))).flat())) {
      const real = await tryRealpath(path);
      if (!real || !this.#isAllowed(real, roots)) continue;
      const stats = await stat(real).catch(() => undefined);
      if (stats?.isFile()) files.push({ path, bytes: stats.size, modifiedAt: Math.round(stats.mtimeMs) });
    }
    return files.sort((a, b) => b.modifiedAt - a.modifiedAt);
  }

  async import(given: string, { signal, progress, ...decoding }: InboxReadOptions) {
    const path = await this.#locate(given);
    const options = { ...decoding, ...(await evidenceOf(path)) };
    const report = await this.#importer.import(
      contentOf(path, { signal, progress }),
      options,
      signal,
      this.#deps.log.hidden,
    );
    const shown = (category: 'encounters' | 'captures') =>
      hidesArchives(this.#deps.log.hidden, category) ? [] : report[category];
    return {
      path,
      ...report,
      problems: this.#problemsOf(report),
      encounters: shown('encounters'),
      captures: shown('captures'),
    };
  }

  /** A dry run: reports what a file holds without storing it. */
  async survey(given: string, { signal, progress, ...decoding }: InboxReadOptions) {
    const path = await this.#locate(given);
    const options = { ...decoding, ...(await evidenceOf(path)) };
    const report = await this.#importer.survey(
      contentOf(path, { signal, progress }),
      options,
      signal,
      this.#deps.log.hidden,
    );
    return { path, ...report, problems: this.#problemsOf(report) };
  }

  #problemsOf({ problems }: Pick<FileReport, 'problems'>): string[] {
    return problems.map((problem) => redactQuotedInput(this.#deps.log.hidden, problem));
  }

  get #inbox(): string {
    return join(this.#deps.configuration.dataDirectory, 'inbox');
  }

  async #roots(): Promise<string[]> {
    // Create the inbox, so that the user has somewhere to put a file.
    if (this.places.includes(this.#inbox)) await mkdir(this.#inbox, { recursive: true, mode: 0o700 });
    return (await Promise.all(this.places.map(tryRealpath))).filter((root) => root !== undefined);
  }

  #isAllowed(real: string, roots: string[]): boolean {
    return roots.some((root) => isWithin(root, real)) && !isDatabaseFile(this.#deps.configuration.dataDirectory, real);
  }

  /** A path outside `importDirs` gets the same error whether or not it exists, so that agents cannot probe the disk. */
  async #locate(given: string): Promise<string> {
    const { places } = this;
    const roots = await this.#roots();
    let isMissing = false;
    for (const candidate of places.map((place) => (basename(place) === given ? place : resolve(place, given)))) {
      const real = await tryRealpath(candidate);
      if (real && this.#isAllowed(real, roots)) return real;
      isMissing ||= !real && [...places, ...roots].some((root) => isWithin(root, candidate));
    }
    if (isMissing)
      throw new AfterlogError('not_found', `There is no file ${quote(given)}. Call without a path to list them.`);
    const allowed = places.join(', ') || 'none';
    throw new AfterlogError(
      'forbidden',
      `${quote(given)} is outside importDirs (${allowed}). Move it there, or use afterlog import.`,
    );
  }
}

async function* contentOf(path: string, { signal, progress }: InboxReadOptions): AsyncIterable<Buffer> {
  // The path is already resolved, so a link here was swapped in since. O_NONBLOCK keeps a named pipe from blocking.
  const handle = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch((error) => {
    throw new AfterlogError(
      codeOf(error) === 'ENOENT' ? 'not_found' : 'forbidden',
      `Cannot read ${path}: ${messageOf(error)}.`,
    );
  });
  try {
    const stats = await handle.stat();
    if (!stats.isFile())
      throw new AfterlogError('invalid_argument', `${path} is not a file. Call without a path to list them.`);
    let doneBytes = 0;
    for await (const piece of handle.createReadStream({ autoClose: false })) {
      if (signal?.aborted)
        throw new AfterlogError('cancelled', 'The import was cancelled; import it again to store the rest.');
      yield piece;
      doneBytes += piece.length;
      progress?.(doneBytes, Math.max(doneBytes, stats.size));
    }
  } finally {
    await handle.close();
  }
}
