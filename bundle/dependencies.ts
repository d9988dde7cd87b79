import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';

/**
 * The project stays on better-sqlite3 12 for Node 20, but 12 downloads or compiles its binary for the system that installs
 * it. Version 13 has the same interface, and carries a binary for each system in its package.
 */
const PREBUILT_SQLITE = 'better-sqlite3@13.2.0';

/** What is never run. Explorer takes its time over each file of a zip. */
const UNUSED = [
  '**/*.{ts,mts,cts,map}',
  '**/{test,tests,docs,example,examples,benchmark,benchmarks,.github}/**',
  '.bin/**',
  'better-sqlite3/{deps,src}/**',
  'better-sqlite3/prebuilds/!(win32-x64.node)',
  'rxjs/dist/{bundles,esm,esm5}/**',
];

/** Installs the locked dependencies of the package in `app` as they are on Windows, whatever this system is. */
export function installDependencies(app: string): void {
  cpSync('package-lock.json', join(app, 'package-lock.json'));
  const target = ['--os=win32', '--cpu=x64', '--omit=dev', '--ignore-scripts', '--no-engine-strict', '--no-bin-links'];
  const quiet = ['--prefer-offline', '--no-audit', '--no-fund', '--loglevel=error'];
  execFileSync('npm', ['install', '--save-exact', PREBUILT_SQLITE, ...target, ...quiet], {
    cwd: app,
    stdio: 'inherit',
  });
  for (const path of globSync(UNUSED, { cwd: join(app, 'node_modules'), absolute: true, dot: true })) rmSync(path);
}
