import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeSync } from '../../common/files.js';

const USER_FOLDERS_KEY = 'HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Explorer\\User Shell Folders';

/** `reg query` prints in the console's code page, which loses accents. An export is UTF-16. */
function exportRegistryKey(key: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'afterlog-'));
  const file = join(folder, 'key.reg');
  try {
    execFileSync('reg', ['export', key, file], { stdio: 'ignore', windowsHide: true, timeout: 10_000 });
    return readFileSync(file, 'utf16le');
  } finally {
    removeSync(folder, { recursive: true });
  }
}

/** Where Windows keeps the user's Documents, which OneDrive or the user may have moved. */
export function registeredDocuments(env: NodeJS.ProcessEnv): string | undefined {
  if (process.platform !== 'win32') return undefined;
  try {
    const values = exportRegistryKey(USER_FOLDERS_KEY).replace(/\\\r\n\s*/g, '');
    // Plain text is exported in quotes, and text that may name variables as bytes.
    const [, quoted, bytes = ''] = /^"Personal"=(?:(".*")|hex\(2\):(.*))/m.exec(values) ?? [];
    const path: string = quoted
      ? JSON.parse(quoted)
      : Buffer.from(bytes.replaceAll(',', ''), 'hex').toString('utf16le');
    return path.replace(/\0.*/, '').replace(/%(\w+)%/g, (text, name) => env[name] ?? text) || undefined;
  } catch {
    // A policy can forbid reading the registry. The usual places are still tried.
    return undefined;
  }
}
