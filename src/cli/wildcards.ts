import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Expands `*` and `?` in a file name, which Windows shells do not. A pattern with no match is returned as it is. */
export function expandWildcards(word: string): string[] {
  const [folder, wanted] = [dirname(word), basename(word)];
  if (!/[*?]/.test(wanted) || existsSync(word)) return [word];
  const source = wanted
    .replace(/[\\^$.+()[\]{}|]/g, '\\$&')
    .replaceAll('?', '.')
    .replace(/\*+/g, '.*');
  const pattern = new RegExp(`^${source}$`, 'iu');
  const found = namesIn(folder).filter((name) => pattern.test(name));
  return found.length > 0 ? found.sort().map((name) => join(folder, name)) : [word];
}
