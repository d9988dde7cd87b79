// What a backup or a rescue copies beside the database.
import { chmodSync, copyFileSync, cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Configuration, SETTINGS_FILE } from '../config/configuration.js';

export function copyIfPresent(from: string, to: string): void {
  if (!existsSync(from)) return;
  copyFileSync(from, to);
  chmodSync(to, 0o600);
}

/** What users and agents write in a data directory about a game, under the default names. */
const DEFINITIONS = ['formats', 'protocols', 'layouts', 'opcodes.json'];

/** Without the settings, opening the copy would apply the default retention. */
export function copyUserFiles({ dataDirectory, file }: Configuration, target: string): void {
  copyIfPresent(file, join(target, SETTINGS_FILE));
  for (const name of DEFINITIONS.filter((name) => existsSync(join(dataDirectory, name))))
    cpSync(join(dataDirectory, name), join(target, name), { recursive: true });
}
