import { existsSync, mkdtempSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AfterlogError } from '../common/errors.js';
import { removeSync } from '../common/files.js';
import { Configuration, type ConfigurationOptions } from '../config/configuration.js';
import type { RecorderAccess } from './access.js';
import { databaseIn, isLocked, withAccess } from './data-directory.js';
import { stopSignal } from './terminal.js';

/** How long an interrupted command has to remove its partial output. */
const EXIT_DELAY_MS = 500;

/** The folder is removed however the command ends, because it holds all that was recorded. */
async function inTemporaryFolder(work: (folder: string) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'afterlog-'));
  const remove = () => removeSync(folder, { recursive: true });
  process.on('exit', remove);
  stopSignal().onabort = () => setTimeout(() => process.exit(1), EXIT_DELAY_MS).unref();
  try {
    await work(folder);
  } finally {
    process.off('exit', remove);
    remove();
  }
}

/**
 * Like `withAccess`, for a command that only reads. A database that is damaged or read-only is left as it is: `work`
 * gets a temporary store of all that is intact, and a sentence for each thing that is not.
 */
export async function withIntactData(
  options: ConfigurationOptions,
  work: (access: RecorderAccess, damage: string[]) => Promise<void>,
): Promise<void> {
  const { dataDirectory, file } = new Configuration({ ...options, readsDespiteProblem: true });
  const inPlace = () => withAccess(options, (access) => work(access, []));
  const hasDatabase = existsSync(databaseIn(dataDirectory));
  // Opening the directory would create an empty database, in which nothing is wrong.
  if (!hasDatabase && existsSync(dataDirectory) && readdirSync(dataDirectory).length > 0) {
    const remedy = 'If anything was recorded here, restore a backup; otherwise check --data.';
    throw new AfterlogError('not_found', `${databaseIn(dataDirectory)} is missing. ${remedy}`);
  }
  if (!hasDatabase || isLocked(dataDirectory)) return inPlace();
  const { copyDatabase, isDamaged, isReadOnly, rescueDatabase } = await import('../recorder/rescue.js');
  const needsRescue = isDamaged(dataDirectory);
  // A recorder that has started meanwhile makes the file look damaged.
  if (isLocked(dataDirectory) || !(needsRescue || isReadOnly(dataDirectory))) return inPlace();

  await inTemporaryFolder((data) => {
    const damage = needsRescue ? rescueDatabase(dataDirectory, data).problems : [];
    if (!needsRescue) copyDatabase(dataDirectory, data);
    const config = existsSync(file) ? file : undefined;
    return withAccess({ ...options, data, config, isTemporaryCopy: true }, (access) => work(access, damage));
  });
}
