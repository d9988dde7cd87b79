import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { entriesOf } from '../common/files.js';
import { ffxivLogs } from './log-places/ffxiv.js';

/** A log, or a folder of logs, as the settings of a file connector. */
export interface UsualLog {
  name: string;
  path: string;
  match?: string;
}

const nameOf = (game: string) =>
  game
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '') || 'game';

/** The `steamapps` folder of each of Steam's libraries. */
function steamLibraries(steamFolders: string[]): string[] {
  const libraries = steamFolders.flatMap((steam) => {
    const list = join(steam, 'steamapps', 'libraryfolders.vdf');
    const others = existsSync(list) ? [...readFileSync(list, 'utf8').matchAll(/"path"\s+"(.*)"/g)] : [];
    return [steam, ...others.map(([, path = '']) => path.replaceAll('\\\\', '\\'))];
  });
  return [...new Set(libraries)].map((library) => join(library, 'steamapps'));
}

/** The logs on this machine in the places where games and their tools usually write them. */
export function usualLogs(env: NodeJS.ProcessEnv): UsualLog[] {
  const home = homedir();
  const roaming = env.APPDATA ?? join(home, 'AppData', 'Roaming');
  const local = env.LOCALAPPDATA ?? join(home, 'AppData', 'Local');
  const support = join(home, 'Library', 'Application Support');
  const programs = [
    env['ProgramFiles(x86)'],
    env.ProgramFiles,
    process.platform === 'darwin' && '/Applications',
  ].flatMap((root) => root || []);
  const wowFolders = (root: string) =>
    ['retail', 'classic', 'classic_era'].map((flavour) => ({
      name: `wow-${flavour.replace('_', '-')}`,
      path: join(root, 'World of Warcraft', `_${flavour}_`, 'Logs'),
    }));
  const libraries = steamLibraries([
    ...[...programs, support].map((root) => join(root, 'Steam')),
    join(home, '.local', 'share', 'Steam'),
  ]);
  const steam = libraries.flatMap((library) => entriesOf(join(library, 'common')));
  const unityRoots = [
    join(home, 'AppData', 'LocalLow'),
    join(home, '.config', 'unity3d'),
    join(home, 'Library', 'Logs'),
  ];
  const unityGames = unityRoots.flatMap(entriesOf).flatMap((company) => entriesOf(company.path));
  const unrealGames = [local, join(home, '.config', 'Epic')].flatMap(entriesOf);

  const candidates: UsualLog[] = [
    ...ffxivLogs({ env, home, roaming, support, steamLibraries: libraries }),
    ...programs.flatMap(wowFolders),
    ...[join(roaming, '.minecraft'), join(home, '.minecraft'), join(support, 'minecraft')].map((root) => ({
      name: 'minecraft',
      path: join(root, 'logs', 'latest.log'),
    })),
    ...unityGames.map(({ name, path }) => ({ name: nameOf(name), path: join(path, 'Player.log') })),
    ...unrealGames.map(({ name, path }) => ({ name: nameOf(name), path: join(path, 'Saved', 'Logs', `${name}.log`) })),
    ...steam.map(({ name, path }) => ({
      name: `${nameOf(name)}-bepinex`,
      path: join(path, 'BepInEx', 'LogOutput.log'),
    })),
    // A Source game keeps its logs beside gameinfo, one folder deeper in Source 2.
    ...steam.flatMap(({ name, path }) =>
      [...entriesOf(path), ...entriesOf(join(path, 'game'))]
        .filter((mod) => ['gameinfo.txt', 'gameinfo.gi'].some((file) => existsSync(join(mod.path, file))))
        .map((mod) => ({ name: nameOf(name), path: join(mod.path, 'logs'), match: '*.log' })),
    ),
  ];
  // Wine links a prefix's Documents to the user's own, so one folder can be found by several paths.
  const found = candidates.filter(({ path }) => existsSync(path));
  const realPaths = found.map(({ path }) => realpathSync(path));
  return found.filter(({ path }, index) => realPaths.indexOf(realpathSync(path)) === index);
}
