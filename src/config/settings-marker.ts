import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeSync } from '../common/files.js';
import type { Data } from '../events/event.js';

// Without its settings file, a directory would serve its data with no token and delete what longer limits kept.

const MARKER_FILE = 'had-settings';
const MARKER_TEXT =
  'afterlog.json set a token, permissions or retention, so Afterlog does not start without that file.\n';
const GUARDING_SETTINGS = ['token', 'permissions', 'retention'];

/** A directory whose database is gone as well has nothing left to guard. */
export const needsSettingsFile = (directory: string) =>
  [MARKER_FILE, 'afterlog.db'].every((name) => existsSync(join(directory, name)));

/** Notes whether the directory's settings file, which holds `content`, guards its data. */
export function markDirectory(directory: string, content: Data): void {
  const path = join(directory, MARKER_FILE);
  if (!GUARDING_SETTINGS.some((key) => key in content)) removeSync(path);
  else if (!existsSync(path)) writeFileSync(path, MARKER_TEXT, { mode: 0o600, flush: true });
}
