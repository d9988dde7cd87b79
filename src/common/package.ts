import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The absolute path of a file or folder in the package, the same whether this runs from src or from dist. */
export const packagePath = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const VERSION: string = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version;
