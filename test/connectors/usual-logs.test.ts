import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { usualLogs } from '../../src/config/usual-logs.js';
import { scratchFolder } from '../support/harness.js';

function emptyHome() {
  const home = realpathSync(scratchFolder());
  vi.stubEnv('HOME', home);
  const at = (path) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    return join(home, path);
  };
  return {
    home,
    folder: (path) => mkdirSync(at(path)) ?? at(path),
    file: (path, text) => writeFileSync(at(path), text),
    link: (path, target) => symlinkSync(target, at(path)),
  };
}

test.each([
  ['iinact', '.xlcore/wineprefix/drive_c/users/deck/Documents/IINACT'],
  ['iinact', '.xlcore/protonprefix/pfx/drive_c/users/steamuser/Documents/IINACT'],
  ['iinact', '.local/share/dev.goats.xivlauncher/wineprefix/drive_c/users/deck/Documents/IINACT'],
  ['iinact', 'Library/Application Support/XIV on Mac/wineprefix/drive_c/users/player/Documents/IINACT'],
  ['iinact', '.local/share/Steam/steamapps/compatdata/39210/pfx/drive_c/users/steamuser/Documents/IINACT'],
  ['iinact', 'games/ffxiv/drive_c/users/deck/My Documents/IINACT'],
  ['act', '.wine/drive_c/users/deck/AppData/Roaming/Advanced Combat Tracker/FFXIVLogs'],
])('finds the logs of %s in %s', (name, path) => {
  const { home, folder } = emptyHome();
  folder(path);
  expect(usualLogs({ WINEPREFIX: join(home, 'games/ffxiv') })).toEqual([{ name, path: join(home, path) }]);
});

test('finds a folder once, however many links lead to it', () => {
  const { home, folder, link } = emptyHome();
  const path = folder('Documents/IINACT');
  link('.xlcore/wineprefix/drive_c/users/deck/Documents', join(home, 'Documents'));
  link('.local/share/dev.goats.xivlauncher', join(home, '.xlcore'));
  expect(usualLogs({})).toEqual([{ name: 'iinact', path }]);
});

test("follows IINACT's own setting through Wine's drive letters, and ignores settings that it cannot read", () => {
  const { home, folder, file, link } = emptyHome();
  const path = folder('disk/Journaux é');
  link('.xlcore/wineprefix/dosdevices/d:', join(home, 'disk'));
  file('.xlcore/pluginConfigs/IINACT.json', `\uFEFF${JSON.stringify({ LogFilePath: 'D:\\Journaux é' })}`);
  file('AppData/Roaming/XIVLauncher/pluginConfigs/IINACT.json', '{"LogFilePath":');
  expect(usualLogs({})).toEqual([{ name: 'iinact', path }]);
});
