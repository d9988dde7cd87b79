// Installs the package as a stranger would. PACKAGE_FROM=git installs the last commit from its git URL instead of a tarball.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { BOSS, damageLine, TANK, victoryLine, zoneLine } from '../support/act-lines.js';
import { connectMcp, eventually, scratchFolder } from '../support/harness.js';

const PROGRAM = `import { Recorder } from 'afterlog';
import { type EventInput, Producer } from 'afterlog/client';

const event: EventInput = { type: 'loot', data: { library: typeof Recorder.open } };
// @ts-expect-error An event needs a type.
const wrong: EventInput = {};
const producer = new Producer({ url: process.argv[2] });
await producer.push(event);
await producer.flush();
`;

it('installs in an empty folder, and serves, imports, waits and shows its page from there', async () => {
  const cwd = scratchFolder();
  const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: 'utf8' });
  const spec =
    process.env.PACKAGE_FROM === 'git'
      ? `git+${pathToFileURL(resolve('.'))}`
      : `./${run('npm', 'pack', '--silent', resolve('.')).trim().split('\n').at(-1)}`;
  writeFileSync(
    join(cwd, 'package.json'),
    JSON.stringify({ type: 'module', allowScripts: { 'better-sqlite3': true } }),
  );
  run('npm', 'install', '--no-audit', '--no-fund', spec, '@types/node@20');
  const shipped = readdirSync(join(cwd, 'node_modules', 'afterlog'), { recursive: true });
  expect(shipped.filter((path) => /^(bundle|build|src|test)\b/.test(path))).toEqual([]);
  const afterlog = join(cwd, 'node_modules', '.bin', 'afterlog');

  const server = spawn(afterlog, ['serve', '--port', '0', '--data', 'data'], { cwd });
  const exited = once(server, 'close');
  onTestFinished(() => server.kill() && exited);
  let printed = '';
  server.stdout.on('data', (text) => {
    printed += text;
  });
  const [, url] = await eventually(() => /listening on (\S+)\n/.exec(printed) ?? Promise.reject(new Error(printed)));

  writeFileSync(join(cwd, 'pull.log'), [zoneLine(0), damageLine(1, TANK, BOSS, 7), victoryLine(2)].join('\n'));
  expect(run(afterlog, 'import', 'pull.log', '--data', 'data')).toContain('1 fight');

  const { call } = await connectMcp(url);
  const { lastId } = await call('events_wait', { timeoutMs: 0 });
  writeFileSync(join(cwd, 'plugin.ts'), PROGRAM);
  run(
    resolve('node_modules/.bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
    '--skipLibCheck',
    'plugin.ts',
  );
  run(process.execPath, 'plugin.js', url);
  expect((await call('events_wait', { afterId: lastId })).events).toMatchObject([{ data: { library: 'function' } }]);
  expect((await call('network_packet_schema')).packets.length).toBeGreaterThan(0);

  const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
  const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url));
  expect(script.headers.get('content-type')).toContain('javascript');

  expect(run(afterlog, 'stop', '--data', 'data')).toContain('Stopped');
  expect(await exited).toEqual([0, null]);
}, 900_000);
