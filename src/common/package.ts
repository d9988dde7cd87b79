import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The absolute path of something that ships in the package. It is the same whether this runs from src or from dist. */
export const packagePath = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const VERSION: string = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version;
