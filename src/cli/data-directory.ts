import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import Database from 'better-sqlite3';
import type { Command } from 'commander';
import { AfterlogError, codeOf } from '../common/errors.js';
import { Configuration, type ConfigurationOptions, dataDirectoryOf } from '../config/configuration.js';
import type { Recorder } from '../recorder/recorder.js';
import { readAddress } from '../server/address-file.js';
import type { RecorderAccess } from './access.js';
import { reachRecorder } from './remote.js';
import { inform } from './terminal.js';

/** Another command may hold the directory for a moment, or a recorder may be starting. */
export const LOCK_TIMEOUT_MS = 5000;
export const LOCK_RETRY_MS = 50;

/** Where a command's data and settings are. */
export function configOptionsOf(command: Command): ConfigurationOptions {
  const { data, config } = command.optsWithGlobals<{ data?: string; config?: string }>();
  return { data, config, env: process.env };
}

/** Also refuses a missing directory, for commands that would otherwise report success on a mistyped path. */
export function existingConfigOptionsOf(command: Command): ConfigurationOptions {
  const options = configOptionsOf(command);
  const dataDirectory = dataDirectoryOf(options);
  if (existsSync(dataDirectory)) return options;
  throw new AfterlogError('not_found', `Nothing is recorded in ${dataDirectory}, which does not exist: check --data.`);
}

export const databaseIn = (dataDirectory: string) => join(dataDirectory, 'afterlog.db');

/** Whether a recorder or a command holds the directory. Asking changes no file. */
export function isLocked(dataDirectory: string): boolean {
  const path = databaseIn(dataDirectory);
  let database: Database.Database | undefined;
  try {
    // SQLite would delete the write-ahead log of an empty database.
    if (statSync(path).size === 0) return false;
    // Read-only, or closing it would merge and remove the write-ahead log that a crash left.
    database = new Database(path, { readonly: true, timeout: 0 });
    database.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version');
    return false;
  } catch (error) {
    return codeOf(error) === 'SQLITE_BUSY';
  } finally {
    database?.close();
  }
}

/**
 * Whether a running recorder holds the directory. The address file alone does not show that: a crash leaves it behind,
 * and in a copy of the directory it names the recorder of the original.
 */
const isServed = (dataDirectory: string) => readAddress(dataDirectory) !== undefined && isLocked(dataDirectory);

/**
 * Reaches the recorder that holds the directory, or else opens the directory. The recorder's code is loaded only in the
 * second case. Throws `locked` if neither succeeds in time.
 */
export async function openOrReach(options: ConfigurationOptions): Promise<Recorder | RecorderAccess> {
  // Reading the settings reports a bad file in both cases.
  const { dataDirectory, problem } = new Configuration(options);
  if (problem) inform(`${problem.message} Until it is mended, the data can still be read.`);
  for (const giveUpAt = performance.now() + LOCK_TIMEOUT_MS; ; await setTimeout(LOCK_RETRY_MS)) {
    const remote = isServed(dataDirectory) && (await reachRecorder(dataDirectory));
    if (remote) return remote;
    const { Recorder } = await import('../recorder/recorder.js');
    try {
      return await Recorder.open({ ...options, warn: inform });
    } catch (error) {
      if (codeOf(error) !== 'locked' || performance.now() > giveUpAt) throw error;
    }
  }
}

export async function withAccess<Result>(
  options: ConfigurationOptions,
  work: (access: RecorderAccess) => Promise<Result>,
): Promise<Result> {
  const opened = await openOrReach({ ...options, readsDespiteProblem: true });
  if ('isRemote' in opened) return work(opened);
  try {
    const { localAccess } = await import('./local.js');
    return await work(localAccess(opened));
  } finally {
    await opened.close();
  }
}
