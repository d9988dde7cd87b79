// Makes the download for Windows from a built checkout: see docs/windows.md.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Command } from 'commander';
import { z } from 'zod';
import { installDependencies } from './dependencies.js';
import { licencesOf } from './licences.js';
import { type WindowsNode, windowsNodeAt } from './windows-node.js';

const { version, files } = z
  .object({ version: z.string(), files: z.array(z.string()) })
  .parse(JSON.parse(readFileSync('package.json', 'utf8')));

/** It has no version in its name, so that setups still work once a newer zip is unpacked in the same place. */
const FOLDER = 'Afterlog';

function assemble(folder: string, node: WindowsNode): void {
  const app = join(folder, 'app');
  for (const name of ['package.json', ...files]) {
    cpSync(name, join(app, name), { recursive: true, filter: (path) => !path.endsWith('.d.ts') });
  }
  installDependencies(app);
  cpSync(node.program, join(app, 'node.exe'), { dereference: true });
  cpSync(join('bundle', 'launchers'), folder, { recursive: true });
  writeFileSync(join(folder, 'Licences.txt'), licencesOf(app, node));
}

function makeZip(zip: string, node: WindowsNode): void {
  const staging = mkdtempSync(join(tmpdir(), 'afterlog-bundle-'));
  try {
    assemble(join(staging, FOLDER), node);
    execFileSync('zip', ['-q', '-r', '-X', '-D', 'bundle.zip', FOLDER], { cwd: staging, stdio: 'inherit' });
    mkdirSync(dirname(zip), { recursive: true });
    cpSync(join(staging, 'bundle.zip'), zip);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/** npm runs a script in the package's folder, wherever the command was typed. */
const typedPath = (path: string) => resolve(process.env.INIT_CWD ?? '', path);

new Command('npm run bundle --')
  .argument('<node>', 'node.exe for x64, version 22 or later, or its folder', typedPath)
  .option('-o, --output <zip>', 'the file to write', typedPath, resolve('build', `afterlog-${version}-windows-x64.zip`))
  .showHelpAfterError()
  .action((path: string, { output }: { output: string }) => {
    try {
      const node = windowsNodeAt(path);
      makeZip(output, node);
      console.log(`${output}: ${Math.round(statSync(output).size / 1e6)} MB, with Node ${node.version}`);
    } catch (error) {
      console.error(error instanceof Error ? error.message : error);
      process.exitCode = 1;
    }
  })
  .parse();
