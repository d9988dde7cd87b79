// Tests run the compiled code, so it is brought up to date before any test.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { build as bundle } from 'vite';

const SETTINGS = ['package.json', 'package-lock.json', 'tsconfig.json', 'vite.config.ts'];
const RUNTIME_IMPORT = /^(?:import|export) (?!type )[^;]*?'(\.[^']+)\.js';/gm;

const run = (command) => execSync(`npx --no -- ${command}`, { stdio: 'inherit' });
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale = (outputs, inputs) =>
  Math.min(...outputs.map(changedAt)) <= Math.max(...[...SETTINGS, ...inputs].map(changedAt));

const pathsIn = (folder) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true }).map((path) => join(folder, path)) : [];
const isOutsideDashboard = (path) => path.split(sep)[1] !== 'dashboard';

function compile() {
  const sources = pathsIn('src').filter((path) => isOutsideDashboard(path) && /(?<!\.d)\.ts$/.test(path));
  const outputs = sources.map((path) => path.replace('src', 'dist').replace(/\.ts$/, '.js'));
  // What a moved source left behind would hide a path that still points at it.
  for (const path of pathsIn('dist').filter(isOutsideDashboard)) {
    if (/\.(js|d\.ts)$/.test(path) && !outputs.includes(path.replace(/\.d\.ts$/, '.js'))) rmSync(path);
  }
  // Checking types takes most of the compiler's time, and is the job of `npm run typecheck`.
  if (isStale(outputs, sources)) run('tsc --noCheck --declaration false --inlineSourceMap');
}

function bundleDashboard() {
  const inputs = new Set(pathsIn(join('src', 'dashboard')));
  for (const path of inputs) {
    if (!/\.tsx?$/.test(path) || !existsSync(path)) continue;
    for (const [, module] of readFileSync(path, 'utf8').matchAll(RUNTIME_IMPORT)) {
      inputs.add(join(dirname(path), `${module}.ts`));
    }
  }
  if (isStale(['dist/dashboard/index.html'], inputs)) run('vite build --emptyOutDir');
}

/** Node takes half as long to start the command from a few files as from many hundreds, and tests start it often. */
async function bundleCommand() {
  const modules = pathsIn('dist').filter((path) => isOutsideDashboard(path) && path.endsWith('.js'));
  if (!isStale(['build/cli/main.js'], modules)) return;
  const commands = modules.filter((path) => dirname(path) === join('dist', 'cli', 'commands'));
  const input = Object.fromEntries(commands.map((path) => [`commands/${basename(path, '.js')}`, path]));
  await bundle({
    configFile: false,
    logLevel: 'warn',
    ssr: { noExternal: true, external: ['better-sqlite3', 'zstd-codec', '@duckdb/node-api', '@duckdb/node-bindings'] },
    // Shared chunks lie two folders deep, where `packagePath` expects to be.
    build: {
      ssr: true,
      outDir: 'build/cli',
      assetsDir: '',
      rolldownOptions: { input: { ...input, main: 'dist/cli/main.js', generate: 'dist/cli/reference/generate.js' } },
    },
  });
}

export default async function build() {
  compile();
  await bundleCommand();
  bundleDashboard();
}
