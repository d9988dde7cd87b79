// Builds the zip, makes a Wine prefix, and unpacks the zip on its drive D. WINDOWS_NODE names the Node to include.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** No percent sign, which Wine's Command Prompt drops from a script's own path. */
const FOLDER = 'Jeux vidéo & outils (x64) [1] !new!';

export default function unpack({ provide }) {
  const root = mkdtempSync(join(tmpdir(), 'afterlog-wine-'));
  const [drive, home, prefix, zip] = ['d', 'home', 'prefix', 'afterlog.zip'].map((name) => join(root, name));
  const env = {
    PATH: process.env.PATH,
    // Wine links Documents to the home folder.
    HOME: home,
    LC_ALL: 'C.UTF-8',
    WINEPREFIX: prefix,
    WINEDEBUG: '-all',
    // Without this, Wine offers to download .NET and a browser engine.
    WINEDLLOVERRIDES: 'mscoree,mshtml=',
    AFTERLOG_PORT: '0',
  };
  const run = (program, ...args) => execFileSync(program, args, { stdio: 'inherit' });
  const runInPrefix = (program, ...args) => execFileSync(program, args, { env, stdio: 'ignore' });
  for (const folder of [drive, home, prefix]) mkdirSync(folder);

  const node = process.env.WINDOWS_NODE ?? join(root, 'node');
  if (!process.env.WINDOWS_NODE) {
    const options = '--yes --quiet --platform win-64 --channel conda-forge --no-deps nodejs=22.22.2';
    run('micromamba', 'create', '--prefix', node, ...options.split(' '));
  }
  run('npm', 'run', '--silent', 'bundle', '--', node, '--output', zip);
  run('unzip', '-q', zip, '-d', join(drive, FOLDER));

  // Otherwise Wine shuts down after each command, and takes seconds to start again.
  runInPrefix('wineserver', '--persistent');
  runInPrefix('wine', 'winecfg', '-v', 'win10');
  rmSync(join(prefix, 'dosdevices', 'd:'), { force: true });
  symlinkSync(drive, join(prefix, 'dosdevices', 'd:'));
  provide('wine', { env, drive, installed: `D:\\${FOLDER}\\Afterlog` });

  return () => {
    runInPrefix('wineserver', '--kill');
    runInPrefix('wineserver', '--wait');
    rmSync(root, { recursive: true, force: true });
  };
}
