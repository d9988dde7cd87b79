import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { complain } from '../terminal.js';
import { SCHEMAS } from './schemas.js';
import { toolPage } from './tool-page.js';

// Writes the generated files under the working directory. With --check it writes nothing, and fails if one is stale.

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;

const files = new Map([['docs/tools.md', `${toolPage()}\n`]]);
for (const [name, schema] of Object.entries(SCHEMAS)) {
  files.set(`schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
}

for (const [path, text] of files) {
  if (!check) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    complain(`${path} is stale. Run npm run generate.`);
  }
}
