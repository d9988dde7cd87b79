import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const root = resolve(process.env.CORPUS_DIR ?? '../shared/corpus');

export const corpusPath = (...parts) => join(root, ...parts);
export const corpusJson = (...parts) => JSON.parse(readFileSync(corpusPath(...parts), 'utf8'));
