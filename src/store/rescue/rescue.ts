import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MiB } from '../../common/limits.js';
import { DATABASE_FILE } from '../store.js';
import { checkFormat, openDatabase } from '../tables/database.js';
import { STOP_FILE } from '../tables/stop-file.js';
import { PageFile } from './page-file.js';
import { type Rescued, rebuild } from './rebuild.js';
import { type Survey, survey } from './survey.js';

function withSurvey<Result>(directory: string, use: (surveyed: Survey) => Result): Result {
  const file = new PageFile(join(directory, DATABASE_FILE));
  try {
    checkFormat(file.path, file.header?.format ?? 0);
    return use(survey(file));
  } finally {
    file.close();
  }
}

/** Whether a directory's database has lost a page, a chunk or a raw row. Nothing is written. */
export const isDamaged = (directory: string) => withSurvey(directory, ({ problems }) => problems.length > 0);

/** Makes a store in the empty folder `target` of all that is intact in `directory`. */
export function rescueDatabase(directory: string, target: string): Rescued {
  return withSurvey(directory, (surveyed) => {
    const db = openDatabase(join(target, DATABASE_FILE), 'full', MiB);
    try {
      writeFileSync(join(target, STOP_FILE), 'rescued\n', { mode: 0o600 });
      // Through the write-ahead log, the store would be written twice and need twice the space.
      db.pragma('journal_mode = MEMORY');
      return db.transaction(() => rebuild(db, surveyed))();
    } finally {
      db.close();
    }
  });
}
