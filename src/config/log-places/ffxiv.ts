import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { entriesOf } from '../../common/files.js';
import { utf8Text } from '../../common/text.js';
import { registeredDocuments } from './documents.js';

// IINACT writes to the `LogFilePath` of its settings, by default Documents\IINACT (IINACT/Configuration.cs). On Linux and
// macOS it runs in the launcher's Wine prefix, while the launcher keeps plugins' settings outside of it.

interface UserFolders {
  env: NodeJS.ProcessEnv;
  home: string;
  /** Windows's AppData\Roaming. */
  roaming: string;
  /** macOS's Application Support. */
  support: string;
  steamLibraries: string[];
}

/** XIVLauncher's folder, and the Wine prefixes in which it may run the game. */
interface Launcher {
  folder: string;
  prefixes: string[];
}

/** The game and its free trial. */
const STEAM_APP_IDS = ['39210', '312060'];

const iinactSettings = z.object({ LogFilePath: z.string().min(1) });

/** XIVLauncher.Core in its old, XDG and Flatpak places, and XIV on Mac. */
function unixLaunchers({ env, home, support }: UserFolders): Launcher[] {
  return [
    join(home, '.xlcore'),
    join(env.XDG_DATA_HOME ?? join(home, '.local', 'share'), 'dev.goats.xivlauncher'),
    join(home, '.var', 'app', 'dev.goats.xivlauncher', '.xlcore'),
    join(support, 'XIV on Mac'),
  ].map((folder) => ({ folder, prefixes: [join(folder, 'wineprefix'), join(folder, 'protonprefix', 'pfx')] }));
}

const windowsLaunchers = (roaming: string, prefixes: string[]): Launcher[] =>
  ['XIVLauncher', 'XIVLauncherCN'].map((name) => ({ folder: join(roaming, name), prefixes }));

/** A prefix has a link for each drive letter. */
function pathsOutsideWine(windowsPath: string, prefixes: string[]): string[] {
  const [drive = '', ...names] = windowsPath.split(/[\\/]/);
  const paths = prefixes.map((prefix) => join(prefix, 'dosdevices', drive.toLowerCase(), ...names));
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync(path));
}

function configuredIinactFolders({ folder, prefixes }: Launcher): string[] {
  try {
    const text = utf8Text(readFileSync(join(folder, 'pluginConfigs', 'IINACT.json')));
    const { LogFilePath } = iinactSettings.parse(JSON.parse(text ?? ''));
    return prefixes.length > 0 ? pathsOutsideWine(LogFilePath, prefixes) : [LogFilePath];
  } catch {
    // IINACT is not installed, or has not saved its settings.
    return [];
  }
}

/** Where ACT, IINACT and Dalamud may keep their logs. Most of these paths do not exist. */
export function ffxivLogs(folders: UserFolders): { name: string; path: string }[] {
  const { env, home, roaming, steamLibraries } = folders;
  const prefixes = [
    ...unixLaunchers(folders).flatMap((launcher) => launcher.prefixes),
    ...steamLibraries.flatMap((library) => STEAM_APP_IDS.map((id) => join(library, 'compatdata', id, 'pfx'))),
    ...[env.WINEPREFIX, join(home, '.wine')].flatMap((prefix) => prefix || []),
  ];
  const wineUsers = prefixes.flatMap((prefix) =>
    entriesOf(join(prefix, 'drive_c', 'users')).map(({ path }) => ({
      prefix,
      home: path,
      roaming: join(path, 'AppData', 'Roaming'),
    })),
  );
  const launchers = [
    ...windowsLaunchers(roaming, []),
    ...unixLaunchers(folders),
    ...wineUsers.flatMap((user) => windowsLaunchers(user.roaming, [user.prefix])),
  ];
  const documents = [
    registeredDocuments(env),
    ...[home, env.OneDrive].map((root) => root && join(root, 'Documents')),
    // Older prefixes call it My Documents.
    ...wineUsers.flatMap((user) => ['Documents', 'My Documents'].map((name) => join(user.home, name))),
  ].flatMap((folder) => folder || []);

  const actFolders = [folders, ...wineUsers].map((user) => join(user.roaming, 'Advanced Combat Tracker', 'FFXIVLogs'));
  const iinactFolders = [
    ...launchers.flatMap(configuredIinactFolders),
    ...documents.map((folder) => join(folder, 'IINACT')),
  ];
  return [
    ...actFolders.map((path) => ({ name: 'act', path })),
    ...iinactFolders.map((path) => ({ name: 'iinact', path })),
    ...launchers.flatMap(({ folder }) => [
      { name: 'dalamud-fights', path: join(folder, 'pluginConfigs', 'DalamudMCP', 'combat-recordings', 'auto') },
      { name: 'dalamud', path: join(folder, 'dalamud.log') },
      { name: 'dalamud', path: join(folder, 'logs', 'dalamud.log') },
    ]),
  ];
}
