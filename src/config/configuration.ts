import { existsSync, statSync, unwatchFile, watchFile } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import envPaths from 'env-paths';
import { BehaviorSubject, type Observable } from 'rxjs';
import { AfterlogError, messageOf } from '../common/errors.js';
import { describeIssues } from '../common/schemas.js';
import { type Data, isData } from '../events/event.js';
import { settingsFromEnvironment } from './environment.js';
import { type Settings, type SettingsInput, settingsSchema } from './settings.js';
import { readSettingsFile, writeSettingsFile } from './settings-file.js';
import { markDirectory, needsSettingsFile } from './settings-marker.js';

export interface ConfigurationOptions {
  /** The data directory. */
  data?: string;
  /** The configuration file, if it is not afterlog.json there. */
  config?: string;
  /** These win over `env`, which wins over the file. */
  settings?: SettingsInput;
  env?: NodeJS.ProcessEnv;
  /** If the file cannot be used, set `problem` instead of throwing, so that the data can still be read. */
  readsDespiteProblem?: boolean;
  /** The directory is a copy that is opened only to be read, so it has no retention limits and joins no cluster. */
  isTemporaryCopy?: boolean;
}

export const SETTINGS_FILE = 'afterlog.json';
const WATCH_INTERVAL_MS = 500;
const READ_ONLY_AT_START = ['host', 'port', 'durability', 'retention', 'nats'] as const;

/** Expands `~`, which no shell does for paths in settings files, in MCP client configurations or on Windows. */
const withHome = (path: string) => path.replace(/^~(?=$|[\\/])/, () => homedir());

export function dataDirectoryOf({ data, env = {} }: ConfigurationOptions): string {
  if (data === '') throw new AfterlogError('invalid_config', 'The data directory has no name: give --data a folder.');
  const directory = resolve(withHome(data ?? (env.AFTERLOG_DATA || envPaths('afterlog', { suffix: '' }).data)));
  if (!existsSync(directory) || statSync(directory).isDirectory()) return directory;
  throw new AfterlogError('invalid_config', `${directory} is a file: give --data a folder.`);
}

function overlay(base: Data, top: Data): Data {
  const merged = Object.entries(top)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, isData(value) && isData(base[key]) ? overlay(base[key], value) : value]);
  return { ...base, ...Object.fromEntries(merged) };
}

function edited(value: unknown, [key, ...rest]: string[], change: (value: unknown) => unknown): unknown {
  if (key === undefined) return change(value);
  const { [key]: inner, ...others } = isData(value) ? value : {};
  const result = edited(inner, rest, change);
  return result === undefined ? others : { ...(isData(value) && value), [key]: result };
}

const valueAt = (content: unknown, path: string[]) =>
  path.reduce((value, key) => (isData(value) ? value[key] : undefined), content);

/** For reading only: with these settings nothing expires, and no cluster is joined. */
function removingNothing(settings: Settings): Settings {
  const unlimited = { maxAgeDays: Infinity, maxBytes: Infinity, maxCount: Infinity };
  const encounters = { ...unlimited, trashMaxAgeDays: Infinity };
  const retention = { ...unlimited, kinds: { chat: unlimited }, encounters, captures: unlimited };
  return { ...settings, retention, nats: undefined };
}

/** The data directory, the configuration file and the current settings. */
export class Configuration {
  readonly dataDirectory: string;
  readonly file: string;
  readonly env: NodeJS.ProcessEnv;
  /** Why the file cannot be used. While this is set, nothing may be changed or removed. */
  readonly problem: AfterlogError | undefined;
  /** Once there has been a file, its absence is a fault: the defaults would drop the token and the policy. */
  #fileMustExist: boolean;
  #content: Data = {};
  readonly #overrides: Data;
  readonly #checks: ((settings: Settings) => void)[] = [];
  readonly #settings: BehaviorSubject<Settings>;
  readonly #settingsAtStart: Settings;
  #reloadProblem: string | undefined;

  constructor({ data, config, settings = {}, env = {}, readsDespiteProblem, isTemporaryCopy }: ConfigurationOptions) {
    const namedFile = config ?? (env.AFTERLOG_CONFIG || undefined);
    this.dataDirectory = dataDirectoryOf({ data, env });
    this.file = resolve(withHome(namedFile ?? join(this.dataDirectory, SETTINGS_FILE)));
    this.env = env;
    this.#fileMustExist = existsSync(this.file) || needsSettingsFile(this.dataDirectory);
    if (namedFile !== undefined && !existsSync(this.file)) {
      throw new AfterlogError('invalid_config', `${this.file} does not exist: check --config.`);
    }
    this.#overrides = overlay(settingsFromEnvironment(env), settings);
    try {
      const loaded = this.#parse(this.#read());
      this.#settings = new BehaviorSubject(isTemporaryCopy ? removingNothing(loaded) : loaded);
    } catch (error) {
      if (!readsDespiteProblem) throw error;
      this.problem = AfterlogError.from(error);
      this.#settings = new BehaviorSubject(removingNothing(settingsSchema.parse({})));
    }
    this.#settingsAtStart = this.settings;
  }

  get settings(): Settings {
    return this.#settings.value;
  }

  /** The settings now, and again after each reload. */
  get changes(): Observable<Settings> {
    return this.#settings;
  }

  /** Why the file, as it was last saved, is not in force. */
  get reloadProblem(): string | undefined {
    return this.#reloadProblem;
  }

  /** The settings that were changed since the start, and apply only after a restart. */
  get awaitingRestart(): string[] {
    return READ_ONLY_AT_START.filter((key) => !isDeepStrictEqual(this.settings[key], this.#settingsAtStart[key]));
  }

  /** Whether a flag or a variable sets this, so that the file cannot. */
  isOverridden(path: string[]): boolean {
    return valueAt(this.#overrides, path) !== undefined;
  }

  /** Paths in the settings are relative to the configuration file, and may begin with `~`. */
  readonly resolvePath = (path: string): string => resolve(dirname(this.file), withHome(path));

  /** Throws `invalid_config`, and keeps the settings that it had, if the file is now wrong. */
  reload(): void {
    this.#settings.next(this.#parse(this.#read()));
  }

  /** Adds a check that runs now and on every change of the settings. `check` throws `invalid_config`. */
  addCheck(check: (settings: Settings) => void): void {
    check(this.settings);
    this.#checks.push(check);
  }

  /** Changes one value in the file, and applies it. If that is invalid or would not apply, the file stays as it is. */
  edit(path: string[], change: (value: unknown) => unknown): void {
    if (this.problem) throw this.problem;
    const result = edited(this.#read(), path, change);
    const content = isData(result) ? result : {};
    if (!isDeepStrictEqual(valueAt(overlay(content, this.#overrides), path), valueAt(content, path))) {
      const remedy = 'Nothing was changed: start without it, and try again.';
      throw new AfterlogError('conflict', `${path.join('.')} is set by a flag or an AFTERLOG_ variable. ${remedy}`);
    }
    const settings = this.#parse(content);
    writeSettingsFile(this.file, content);
    this.#fileMustExist = true;
    this.#settings.next(settings);
  }

  /** From now on, keeps the directory's note of whether it may be opened without its settings file. */
  keepDirectoryMarked(warn: (message: string) => void): void {
    if (this.problem || this.file !== join(this.dataDirectory, SETTINGS_FILE)) return;
    this.changes.subscribe(() => {
      try {
        markDirectory(this.dataDirectory, this.#content);
      } catch (error) {
        warn(`Cannot note whether ${this.dataDirectory} needs its settings file: ${messageOf(error)}.`);
      }
    });
  }

  /** Reloads whenever the file is saved. Returns a function that stops watching. */
  watch(warn: (message: string) => void): () => void {
    const onChange = () => {
      // Node also calls this once for a file that has never existed.
      if (!this.#fileMustExist && !existsSync(this.file)) return;
      try {
        const known = this.awaitingRestart;
        this.reload();
        const changed = this.awaitingRestart.filter((key) => !known.includes(key));
        if (changed.length > 0) warn(`Restart the recorder to apply the change of ${changed.join(', ')}.`);
      } catch (error) {
        this.#reloadProblem = `${messageOf(error)} The earlier settings stay in force.`;
        warn(this.#reloadProblem);
      }
    };
    watchFile(this.file, { interval: WATCH_INTERVAL_MS, persistent: false }, onChange);
    return () => unwatchFile(this.file, onChange);
  }

  #read(): Data {
    const content = readSettingsFile(this.file);
    if (content) this.#fileMustExist = true;
    else if (this.#fileMustExist) {
      const remedy = 'restore it, or save {} in its place for the defaults, which lift its token, hiding and retention';
      throw new AfterlogError('invalid_config', `${this.file} does not exist any more: ${remedy}.`);
    }
    return content ?? {};
  }

  #parse(fromFile: Data): Settings {
    const result = settingsSchema.safeParse(overlay(fromFile, this.#overrides));
    if (result.success) {
      for (const check of this.#checks) check(result.data);
      this.#content = fromFile;
      this.#reloadProblem = undefined;
      return result.data;
    }
    const place = settingsSchema.safeParse(fromFile).success ? 'a flag or an AFTERLOG_ variable' : this.file;
    throw new AfterlogError('invalid_config', `Bad setting in ${place}: ${describeIssues(result.error)}.`);
  }
}
