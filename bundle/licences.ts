import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { WindowsNode } from './windows-node.js';

const lockFile = z.object({
  packages: z.record(z.string(), z.object({ version: z.string(), license: z.string().optional() })),
});

const read = (path: string) => readFileSync(path, 'utf8').trim();

const section = (title: string, text: string) => `${'='.repeat(80)}\n${title}\n\n${text}\n`;

function packageSections(app: string): string[] {
  const { packages } = lockFile.parse(JSON.parse(read(join(app, 'node_modules', '.package-lock.json'))));
  return Object.entries(packages).flatMap(([path, { version, license }]) => {
    const folder = join(app, path);
    if (!existsSync(join(folder, 'package.json'))) return [];
    const title = `${path.split('node_modules/').at(-1)} ${version}`;
    const files = readdirSync(folder).filter((name) => /^(licen[cs]e|copying|notice)/i.test(name));
    if (files.length > 0) return section(title, files.map((name) => read(join(folder, name))).join('\n\n'));
    if (!license) throw new Error(`${title} has no licence, so it cannot be passed on.`);
    return section(title, `Its package names the licence ${license}, and has no licence file.`);
  });
}

/** One text with the licence of everything in the zip. */
export function licencesOf(app: string, node: WindowsNode): string {
  return [
    section('Afterlog', read('LICENSE')),
    section(`Node.js ${node.version}`, read(node.licenceFile)),
    section("The dashboard's libraries", read(join(app, 'dist', 'dashboard', 'licenses.md'))),
    ...packageSections(app),
  ].join('\n');
}
