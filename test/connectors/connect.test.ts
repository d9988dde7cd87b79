import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { chatLine } from '../support/act-lines.js';
import { spawnRecorder } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, scratchFolder } from '../support/harness.js';
import { dalamudMcpStandIn } from '../support/stand-ins/dalamud-mcp.js';
import { deucalionStandIn } from '../support/stand-ins/deucalion.js';
import { overlayPluginStandIn } from '../support/stand-ins/overlayplugin.js';
import { FAILING, recording } from './running.js';

const saved = (data) => JSON.parse(readFileSync(join(data, 'afterlog.json'), 'utf8')).connectors;
const connect = (data, args, env = {}) => runInProcess(['connect', ...args, '--data', data], { env });

test('a source that answers is saved once, and a running recorder takes it up', async () => {
  const [plugin, pipe, data] = [await overlayPluginStandIn(), deucalionStandIn(), scratchFolder()];
  await Promise.all([plugin.start(), pipe.start()]);
  const { call } = await spawnRecorder(data);
  expect((await connect(data, ['overlayplugin', plugin.url])).stdout).toContain(
    `OverlayPlugin answers at ${plugin.url}`,
  );
  await connect(data, ['overlayplugin', plugin.url, '--set', 'keepRaw=true']);
  await connect(data, ['deucalion', pipe.path, '--name', 'wire']);
  expect(saved(data)).toEqual([
    { type: 'overlayplugin', name: 'overlayplugin', url: plugin.url, keepRaw: true },
    { type: 'deucalion', name: 'wire', path: pipe.path },
  ]);
  await eventually(async () =>
    expect((await call('recorder_status')).sources).toMatchObject([{ connected: true }, { connected: true }]),
  );
});

test('a source that does not answer gets a remedy, and is saved only by force', async () => {
  const [plugin, data] = [await overlayPluginStandIn(), scratchFolder()];
  expect(await connect(data, ['overlayplugin', plugin.url])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Start IINACT'),
  });
  await plugin.start();
  const wrongPath = ['overlayplugin', `${plugin.url}x`, '--set', 'timeoutMs=1000'];
  expect((await connect(data, wrongPath)).stderr).toContain('ends in /ws');
  expect(existsSync(join(data, 'afterlog.json'))).toBe(false);
  expect((await connect(data, [...wrongPath, '--force'])).code).toBe(0);
  expect(saved(data)).toHaveLength(1);
});

test('a secret is saved as the name of its variable', async () => {
  const [plugin, data] = [await dalamudMcpStandIn({ token: 'moonlit-heron' }), scratchFolder()];
  await plugin.start();
  expect((await connect(data, ['dalamud-mcp', plugin.url])).stderr).toContain('refused the token');
  await connect(data, ['dalamud-mcp', plugin.url, '--env', 'token=GAME_TOKEN'], { GAME_TOKEN: 'moonlit-heron' });
  expect(saved(data)).toMatchObject([{ token: { env: 'GAME_TOKEN' } }]);
});

test.skipIf(process.platform === 'darwin')('alone, it saves the usual folders that exist', async () => {
  const [home, data] = [scratchFolder(), scratchFolder()];
  const env = {
    HOME: home,
    OneDrive: join(home, 'OneDrive'),
    USERPROFILE: home,
    APPDATA: home,
    ProgramFiles: home,
    'ProgramFiles(x86)': home,
  };
  expect((await connect(data, [], env)).stderr).toContain('No log folder');
  const folders = [join(env.OneDrive, 'Documents', 'IINACT'), join(home, 'World of Warcraft', '_retail_', 'Logs')];
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  writeFileSync(join(folders[0], 'Network.log'), `${chatLine(0, 'Tarn Oakheart', 'hello')}\n`);
  expect((await connect(data, [], env)).stdout).toContain('is Network.log');
  expect(saved(data)).toEqual([
    { type: 'file', name: 'iinact', path: folders[0] },
    { type: 'file', name: 'wow-retail', path: folders[1] },
  ]);
});

test.skipIf(process.platform === 'darwin')('alone, it finds the logs of engines and mod loaders', async () => {
  const [home, library, data] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const games = join(library, 'steamapps', 'common');
  const logs = {
    dalamud: join(home, '.xlcore', 'logs', 'dalamud.log'),
    minecraft: join(home, '.minecraft', 'logs', 'latest.log'),
    'deep-dive': join(home, 'AppData', 'LocalLow', 'Studio', 'Deep Dive', 'Player.log'),
    orbit: join(home, 'Orbit', 'Saved', 'Logs', 'Orbit.log'),
    'raft-bepinex': join(games, 'Raft', 'BepInEx', 'LogOutput.log'),
    arena: join(games, 'Arena', 'game', 'mod', 'logs', 'l0001.log'),
  };
  const write = (path, text) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  };
  for (const path of Object.values(logs)) write(path, 'Starting\n');
  write(join(games, 'Arena', 'game', 'mod', 'gameinfo.gi'), '');
  write(join(home, 'Steam', 'steamapps', 'libraryfolders.vdf'), `"1"\n{\n\t"path"\t\t${JSON.stringify(library)}\n}`);
  const variables = ['HOME', 'USERPROFILE', 'APPDATA', 'LOCALAPPDATA', 'ProgramFiles', 'ProgramFiles(x86)'];
  await connect(data, [], Object.fromEntries(variables.map((name) => [name, home])));
  expect(Object.fromEntries(saved(data).map(({ name, path }) => [name, path]))).toEqual({
    ...logs,
    arena: dirname(logs.arena),
  });
});

test('it says why a folder of plain text is not read, and saves the match that mends that', async () => {
  const [folder, data] = [scratchFolder(), scratchFolder()];
  writeFileSync(join(folder, 'server.log'), 'Starting\n');
  expect((await connect(data, ['file', folder])).stdout).toContain('set "match"');
  expect((await connect(data, ['file', folder, '--match', '*.log', '--format', 'text'])).stdout).toContain(
    'is server.log',
  );
  expect(saved(data)).toEqual([{ type: 'file', name: 'file', path: folder, match: '*.log', format: 'text' }]);
});

test('a folder that is configured under another spelling is not added again', async () => {
  const data = scratchFolder();
  const path = join(data, 'Mes journaux é');
  mkdirSync(path);
  writeFileSync(
    join(data, 'afterlog.json'),
    JSON.stringify({ connectors: [{ type: 'file', path: 'Mes journaux é/' }] }),
  );
  await connect(data, ['file', path]);
  expect(saved(data)).toEqual([{ type: 'file', name: 'file', path }]);
});

test('a folder has no outage on a restart of the recorder, and no gap when it was away', async () => {
  const path = scratchFolder();
  const connectors = [{ type: 'file', path, pollMs: 20 }];
  const first = await recording(connectors);
  await first.untilStatus({ connected: true });
  await first.recorder.close();
  const { untilStatus, untilStory } = await recording(connectors, first.data);
  rmSync(path, { recursive: true });
  await untilStatus(FAILING);
  mkdirSync(path);
  await untilStory(['source_down', 'source_up']);
});
