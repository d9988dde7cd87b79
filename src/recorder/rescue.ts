// Reading a stopped data directory that is damaged or read-only. Nothing here writes to it.

import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { AfterlogError, messageOf } from '../common/errors.js';
import { removeSync } from '../common/files.js';
import type { Configuration } from '../config/configuration.js';
import type { Rescued } from '../store/rescue/rebuild.js';
import { rescueDatabase } from '../store/rescue/rescue.js';
import { DATABASE_FILE } from '../store/store.js';
import { isWritable } from '../store/tables/database.js';
import { MARKER_FILE } from './token-history.js';
import { copyIfPresent, copyUserFiles } from './user-files.js';

export { isDamaged, rescueDatabase } from '../store/rescue/rescue.js';

export const isReadOnly = (directory: string) => !isWritable(join(directory, DATABASE_FILE));

export function copyDatabase(directory: string, target: string): void {
  for (const name of [DATABASE_FILE, `${DATABASE_FILE}-wal`]) copyIfPresent(join(directory, name), join(target, name));
}

/** Makes a working data directory of all that is intact, with the same settings. */
export function rescueDirectory(configuration: Configuration, target: string): Rescued {
  const { dataDirectory } = configuration;
  const failure = (error: unknown) =>
    new AfterlogError('storage_failed', `Cannot rescue to ${target}: ${messageOf(error)}.`, { cause: error });
  try {
    mkdirSync(target, { recursive: true, mode: 0o700 });
    if (readdirSync(target).length > 0) throw new Error('it is not empty, so choose a new folder');
  } catch (error) {
    throw failure(error);
  }
  try {
    const rescued = rescueDatabase(dataDirectory, target);
    checkNotEmpty(rescued);
    copyUserFiles(configuration, target);
    copyIfPresent(join(dataDirectory, MARKER_FILE), join(target, MARKER_FILE));
    return rescued;
  } catch (error) {
    for (const name of readdirSync(target)) removeSync(join(target, name), { recursive: true });
    throw error instanceof AfterlogError ? error : failure(error);
  }
}

function checkNotEmpty({ events, archives, problems }: Rescued): void {
  if (events + archives > 0 || problems.length === 0) return;
  throw new AfterlogError('corrupt_data', `${problems[0]} No event can be rescued: restore a backup.`);
}
