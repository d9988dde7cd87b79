import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually } from '../support/harness.js';
import {
  addressOf,
  afterlog,
  INSTALLED,
  launch,
  NODE,
  onHost,
  outputOf,
  setRegistry,
  start,
  startScript,
  windowsFolder,
  write,
} from './wine.js';

/** Connects as an MCP client does, over Windows's pipes, with the command and arguments that it is given. */
const AGENT = `
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
const client = new Client({ name: 'test', version: '1' });
await client.connect(new StdioClientTransport({ ...JSON.parse(process.argv[1]), env: { AFTERLOG_PORT: '0' }, cwd: 'C:/' }));
console.log((await client.callTool({ name: 'recorder_status', arguments: {} })).content[0].text);
await client.close();`;

function copyInstallation(folder) {
  execFileSync('cp', ['--archive', '--link', onHost(INSTALLED), onHost(folder)]);
  return folder;
}

test('a double click starts the recorder and opens the dashboard, and a second one only opens it', async () => {
  const folder = windowsFolder();
  const links = write(`${folder}\\links.txt`, '');
  const browser = write(
    'D:\\browser.cjs',
    `require('fs').appendFileSync(${JSON.stringify(links)}, process.argv[2] + '\\n');`,
  );
  await setRegistry('HKCR\\http\\shell\\open\\command', '/ve', '/d', `"${NODE}" ${browser} "%1"`);
  const env = { AFTERLOG_DATA: `${folder}\\data` };

  const first = launch('Start Afterlog', [], { env });
  const { url } = await addressOf(env.AFTERLOG_DATA);
  expect(await outputOf(launch('Start Afterlog', [], { env }))).toContain(`already running on ${url}`);
  const opened = () => readFileSync(onHost(links), 'utf8').trim().split('\n');
  await eventually(() => expect(opened()).toHaveLength(2));
  for (const link of opened()) expect((await fetch(link, { redirect: 'manual' })).headers.has('set-cookie')).toBe(true);
  const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
  expect((await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url))).status).toBe(200);

  expect(await outputOf(launch('Stop Afterlog', [], { env }))).toContain('Stopped');
  expect(await outputOf(first)).not.toContain('Press any key');
});

test('a start that fails waits with its reason on the screen', async () => {
  const data = windowsFolder();
  write(`${data}\\afterlog.json`, '{"port":');
  expect(await launch('Start Afterlog', [], { env: { AFTERLOG_DATA: data } }).exited).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Press any key'),
    stderr: expect.stringContaining(`${data}\\afterlog.json is not valid JSON`),
  });

  // Explorer unpacks only the file that is clicked inside a zip.
  write(`${data}\\Start Afterlog.cmd`, readFileSync(onHost(`${INSTALLED}\\Start Afterlog.cmd`)));
  const { stdout } = await start(['cmd', '/c', 'Start Afterlog'], { cwd: data }).exited;
  expect(stdout).toMatch(/Unpack the whole zip.*Press any key/s);
});

test("an agent's setup works from a folder with percent signs, and stop ends the recorder that it starts", async () => {
  const [folder, data] = [copyInstallation(`${windowsFolder()}\\100% %OS% & (co)`), windowsFolder()];
  const command = [`${folder}\\app\\node.exe`, `${folder}\\app\\dist\\cli\\main.js`];
  const setup = JSON.parse(await outputOf(start([...command, 'setup', 'claude-desktop', '--data', data])));
  expect(setup.mcpServers.afterlog.command).toBe(command[0]);

  const status = JSON.parse(await outputOf(startScript(AGENT, JSON.stringify(setup.mcpServers.afterlog))));
  const { url } = await addressOf(data);
  expect(await (await fetch(`${url}/v1/tools/recorder_status`, { method: 'POST' })).json()).toMatchObject({
    streamId: status.streamId,
  });
  expect(await afterlog('stop', '--data', data)).toContain(`Stopped the recorder on ${url}`);
});

test('the line for Claude Code reaches it word for word', async () => {
  const data = `${windowsFolder()}\\%OS%`;
  const env = { AFTERLOG_DATA: data };
  const line = (await outputOf(launch('afterlog', ['setup', 'claude-code'], { env }))).trim();
  const echo = write('D:\\echo.cjs', 'console.log(JSON.stringify(process.argv.slice(2)));');
  const type = `import { execSync } from 'node:child_process'; execSync(process.argv[1], { stdio: 'inherit' });`;
  const words = JSON.parse(await outputOf(startScript(type, line.replace(/^claude/, `node ${echo}`))));
  expect(words.slice(-5)).toEqual([NODE, `${INSTALLED}\\app\\dist\\cli\\main.js`, 'stdio', '--data', data]);
});

test.each([
  ['connect file "D:\\My Logs\\" --dry-run', '"D:\\My Logs" without it'],
  ['status --data=".\\My Data\\"', '".\\My Data" without it'],
  ['backup "D:\\"', '"D:\\."'],
])('names the backslash that spoils the quotes of %s', async (line, remedy) => {
  const folder = windowsFolder();
  write(`${folder}\\typed.cmd`, `@afterlog ${line}\r\n`);
  const env = { WINEPATH: INSTALLED, AFTERLOG_DATA: folder };
  expect(await start(['cmd', '/c', 'typed.cmd'], { cwd: folder, env }).exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`a backslash before a closing quote: write ${remedy}`),
  });
});

test('the Startup script starts the recorder', async () => {
  // No accents, because Wine reads a script in one code page whatever `chcp` says.
  const folder = copyInstallation('D:\\R&D (1) [2]');
  const data = `${folder}\\data`;
  const script = await outputOf(
    start(['cmd', '/c', 'afterlog', 'setup', 'autostart', '--data', 'data'], { cwd: folder }),
  );
  write('D:\\login.cmd', script);
  await outputOf(start(['cmd', '/c', 'login.cmd']));
  const { url } = await addressOf(data);
  expect(await afterlog('stop', '--data', data)).toContain(url);
});

test('the zip names the licence of Node, of the native modules and of the dashboard', () => {
  const licences = readFileSync(onHost(`${INSTALLED}\\Licences.txt`), 'utf8');
  expect(licences).toMatch(/^Node\.js \d.*\n\nNode\.js is licensed/m);
  for (const name of ['better-sqlite3', '@duckdb/node-bindings-win32-x64', 'fastify', 'preact', 'uplot']) {
    expect(licences).toMatch(new RegExp(`${name} [- \\d][^=]*Permission is hereby granted`));
  }
});
