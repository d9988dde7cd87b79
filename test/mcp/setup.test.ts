import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { autostart } from '../../src/config/launch/autostart.js';
import { CLIENTS } from '../../src/config/launch/clients.js';
import { runCommand, SHIPPED_MAIN } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { scratchFolder, startServer } from '../support/harness.js';

const windows = {
  command: 'C:\\Program Files\\nodejs\\node.exe',
  args: ['D:\\R&D 100%\\main.js', 'serve', '--data', 'E:\\'],
};
const posix = { command: '/opt/my node/node', args: ["/home/o'neil/$HOME <100%>/main.js", 'serve'] };

test.each([
  ['claude-desktop', 'mcpServers'],
  ['cursor', 'mcpServers'],
  ['gemini', 'mcpServers'],
  ['vscode', 'servers'],
])('%s gets JSON with absolute paths, and nothing is written', async (name, key) => {
  const data = join(scratchFolder(), 'my data');
  const { stdout } = await runInProcess(['setup', name, '--data', relative('.', data)]);
  expect(JSON.parse(stdout)[key].afterlog).toMatchObject({
    command: process.execPath,
    args: [resolve('dist/cli/main.js'), 'stdio', '--data', data],
  });
  expect(existsSync(data)).toBe(false);
});

test('what it prints connects from any folder, and carries the settings file but not the token', async () => {
  const config = join(scratchFolder(), 'my settings.json');
  writeFileSync(config, '{"port": 0, "token": "agent-secret"}');
  const server = await startServer({ token: 'agent-secret' });
  const { stdout } = await runCommand(['setup', 'cursor', '--data', server.data, '--config', config], {
    main: SHIPPED_MAIN,
  });
  const entry = JSON.parse(stdout).mcpServers.afterlog;
  expect(entry.args.slice(-2)).toEqual(['--config', config]);
  expect(stdout).not.toContain('agent-secret');

  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ ...entry, cwd: scratchFolder() }));
  expect(client.getServerVersion().name).toBe('afterlog');
});

test.each(Object.keys(CLIENTS))('%s is given the chosen modules', async (name) => {
  const { stdout } = await runInProcess(['setup', name, '--modules', 'combat, Events']);
  expect(stdout).toMatch(/--modules[\s",]+events,combat\b/);
});

test('modules are refused for the start-at-login entry, which has no tools to list', async () => {
  const { code, stdout, stderr } = await runInProcess(['setup', 'autostart', '--modules', 'events']);
  expect([code, stdout, stderr]).toEqual([1, '', expect.stringContaining('MCP clients')]);
});

test('Gemini users are told that an untrusted folder disables the server', async () => {
  expect((await runInProcess(['setup', 'gemini'])).stderr).toMatch(/untrusted folders.*\/permissions/);
});

test('an unknown client gets the known ones back', async () => {
  const { code, stderr } = await runInProcess(['setup', 'emacs']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/claude-code.*autostart/)]);
});

test.skipIf(process.platform === 'win32')("a shell splits Claude Code's command into the same words", () => {
  const [, words] = CLIENTS['claude-code'](posix, 'linux').text.split(' -- ');
  expect(
    execFileSync('sh', ['-c', `printf '%s\\n' ${words}`], { encoding: 'utf8' })
      .trim()
      .split('\n'),
  ).toEqual([posix.command, ...posix.args]);
});

test('Windows paths survive TOML and the command line', () => {
  expect(CLIENTS.codex(windows, 'win32').text).toContain(String.raw`command = "C:\\Program Files\\nodejs\\node.exe"`);
  expect(CLIENTS['claude-code'](windows, 'win32').text).toContain(
    String.raw`-- "C:\Program Files\nodejs\node.exe" "D:\R&D 100%\main.js" serve --data "E:\\"`,
  );
});

test.each([
  ['linux', posix, `ExecStart="/opt/my node/node" "/home/o'neil/$$HOME <100%%>/main.js" "serve"`],
  ['darwin', posix, "<string>/home/o'neil/$HOME &#60;100%&#62;/main.js</string>"],
  ['win32', windows, String.raw`/min "C:\Program Files\nodejs\node.exe" "D:\R&D 100%%\main.js" serve --data "E:\\"`],
])('the start-at-login entry for %s escapes what that system would expand', (platform, line, expected) => {
  expect(autostart(line, platform).text).toContain(expected);
});
