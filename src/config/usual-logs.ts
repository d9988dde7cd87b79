import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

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

/** The entries of a folder. One that is missing or protected has none. */
function inside(folder: string): { game: string; path: string }[] {
  try {
    return readdirSync(folder).map((game) => ({ game, path: join(folder, game) }));
  } catch {
    return [];
  }
}

/** The folders of the games in each of Steam's libraries. */
function steamGames(steamFolders: string[]) {
  const libraries = steamFolders.flatMap((steam) => {
    const list = join(steam, 'steamapps', 'libraryfolders.vdf');
    const others = existsSync(list) ? [...readFileSync(list, 'utf8').matchAll(/"path"\s+"(.*)"/g)] : [];
    return [steam, ...others.map(([, path = '']) => path.replaceAll('\\\\', '\\'))];
  });
  return [...new Set(libraries)].flatMap((library) => inside(join(library, 'steamapps', 'common')));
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
  const launchers = [join(roaming, 'XIVLauncher'), join(roaming, 'XIVLauncherCN'), join(home, '.xlcore')];
  const wowFolders = (root: string) =>
    ['retail', 'classic', 'classic_era'].map((flavour) => ({
      name: `wow-${flavour.replace('_', '-')}`,
      path: join(root, 'World of Warcraft', `_${flavour}_`, 'Logs'),
    }));
  const steam = steamGames([
    ...[...programs, support].map((root) => join(root, 'Steam')),
    join(home, '.local', 'share', 'Steam'),
  ]);
  const unityRoots = [
    join(home, 'AppData', 'LocalLow'),
    join(home, '.config', 'unity3d'),
    join(home, 'Library', 'Logs'),
  ];
  const unityGames = unityRoots.flatMap(inside).flatMap((company) => inside(company.path));
  const unrealGames = [local, join(home, '.config', 'Epic')].flatMap(inside);

  return [
    { name: 'act', path: join(roaming, 'Advanced Combat Tracker', 'FFXIVLogs') },
    // Windows often keeps Documents in OneDrive.
    ...[home, env.OneDrive].flatMap((root) =>
      root ? { name: 'iinact', path: join(root, 'Documents', 'IINACT') } : [],
    ),
    ...launchers.flatMap((launcher) => [
      { name: 'dalamud-fights', path: join(launcher, 'pluginConfigs', 'DalamudMCP', 'combat-recordings', 'auto') },
      { name: 'dalamud', path: join(launcher, 'dalamud.log') },
      { name: 'dalamud', path: join(launcher, 'logs', 'dalamud.log') },
    ]),
    ...programs.flatMap(wowFolders),
    ...[join(roaming, '.minecraft'), join(home, '.minecraft'), join(support, 'minecraft')].map((root) => ({
      name: 'minecraft',
      path: join(root, 'logs', 'latest.log'),
    })),
    ...unityGames.map(({ game, path }) => ({ name: nameOf(game), path: join(path, 'Player.log') })),
    ...unrealGames.map(({ game, path }) => ({ name: nameOf(game), path: join(path, 'Saved', 'Logs', `${game}.log`) })),
    ...steam.map(({ game, path }) => ({
      name: `${nameOf(game)}-bepinex`,
      path: join(path, 'BepInEx', 'LogOutput.log'),
    })),
    // A Source game keeps its logs beside gameinfo, one folder deeper in Source 2.
    ...steam.flatMap(({ game, path }) =>
      [...inside(path), ...inside(join(path, 'game'))]
        .filter((mod) => ['gameinfo.txt', 'gameinfo.gi'].some((file) => existsSync(join(mod.path, file))))
        .map((mod) => ({ name: nameOf(game), path: join(mod.path, 'logs'), match: '*.log' })),
    ),
  ].filter(({ path }) => existsSync(path));
}
