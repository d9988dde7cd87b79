import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { BOSS, chatLine, damageLine, TANK, victoryLine, zoneLine } from '../support/act-lines.js';
import { connectMcp, eventually, postJson, readAll } from '../support/harness.js';
import { afterlog, launch, onHost, outputOf, serve, setRegistry, startScript, windowsFolder, write } from './wine.js';

const lines = (...all) => all.map((line) => `${line}\r\n`).join('');
const chat = (n) => lines(chatLine(n, 'Zoë', `ligne n° ${n}`));
const PULL = lines(zoneLine(0), damageLine(1000, TANK, BOSS, 700), damageLine(2000, TANK, BOSS, 77), victoryLine(3000));

test('imports by wildcard, answers SQL, exports, and makes a backup that opens', async () => {
  const folder = windowsFolder();
  const [data, backup] = [`${folder}\\data`, `${folder}\\copie de sûreté`];
  write(`${folder}\\raid été.log.gz`, gzipSync(PULL));
  expect(await afterlog('import', `${folder}\\raid *.gz`, '--data', data)).toContain('1 fight');

  await serve(data);
  const total = ['sql', 'select sum(amount) as total from damage', '--data'];
  expect(await afterlog(...total, data)).toMatch(/total\s+777/);
  await afterlog('export', '-o', `${folder}\\événements.parquet`, '--data', data);
  expect(readFileSync(onHost(`${folder}\\événements.parquet`), 'latin1')).toMatch(/^PAR1.*PAR1$/s);
  await afterlog('backup', backup, '--data', data);
  expect(await afterlog(...total, backup)).toMatch(/total\s+777/);
});

test('follows a log that grows and rotates, wakes a wait over MCP, and loses nothing to a kill', async () => {
  const folder = windowsFolder();
  const [data, log] = [`${folder}\\data`, write(`${folder}\\journaux [é]\\Network_1.log`, chat(1))];
  await afterlog('connect', 'file', `${folder}\\journaux [é]`, '--data', data);
  const first = await serve(data);
  const { call } = await connectMcp(first.url);
  let afterId = 0;
  async function expectNext(n) {
    const { events, lastId } = await call('events_wait', {
      types: ['chat'],
      includeImported: n === 1,
      afterId,
      timeoutMs: 50_000,
    });
    expect(events.map((event) => event.data.message)).toEqual([`ligne n° ${n}`]);
    afterId = lastId;
  }
  await expectNext(1);
  await Promise.all([expectNext(2), appendFileSync(onHost(log), chat(2))]);
  // The game renames its log from inside Wine, which fails if the recorder holds it in a way that forbids that.
  const rotate = `import fs from 'node:fs'; const [, log, text] = process.argv; fs.renameSync(log, log + '.old'); fs.writeFileSync(log, text);`;
  await Promise.all([expectNext(3), outputOf(startScript(rotate, log, chat(3)))]);
  const next = write(log.replace('_1', '_2'), chat(4));
  await expectNext(4);

  expect((await postJson(`${first.url}/v1/events`, { type: 'last_words' })).body.stored).toBe(1);
  first.child.kill('SIGKILL');
  await first.exited;
  expect(await afterlog('verify', '--data', data)).toMatch(/5 events intact, 0 problems/);

  appendFileSync(onHost(next), chat(5));
  const second = await connectMcp((await serve(data)).url);
  await eventually(async () => {
    const events = await readAll(second.call, { types: ['chat', 'last_words'] });
    expect(events.map(({ type, data }) => data?.message.at(-1) ?? type)).toEqual([
      '1',
      '2',
      '3',
      '4',
      'last_words',
      '5',
    ]);
  });
});

test('runs a batch file, and records its output and its exit code', async () => {
  const data = windowsFolder();
  const script = write('D:\\my server\\start.bat', lines('@echo Loading %~1', '@exit /b 3'));
  const { url } = await serve(data);
  expect((await launch('afterlog', ['run', '--data', data, '--', script, 'world']).exited).code).toBe(3);
  const { body } = await postJson(`${url}/v1/tools/query_events`, { afterId: 0 });
  expect(body.events).toMatchObject([
    { type: 'process_start' },
    { data: { message: 'Loading world' } },
    { data: { code: 3 } },
  ]);
});

test('waits for a scanner to let go of a file, and names the cause if it never does', async () => {
  const folder = windowsFolder();
  const script = `
    import { spawn } from 'node:child_process';
    import { once } from 'node:events';
    import fs from 'node:fs';
    import { remove, replaceFile } from './dist/common/files.js';
    import { writeSettingsFile } from './dist/config/settings-file.js';
    const path = process.argv[1];
    const EXCLUSIVE = 0x10000000;
    const hold = () => fs.openSync(path, EXCLUSIVE);
    const briefly = (handle) => setTimeout(() => fs.closeSync(handle), 100);

    briefly(hold());
    await remove(path);
    console.log(fs.existsSync(path));

    fs.writeFileSync(path, 'old');
    const handle = hold();
    await replaceFile(path, async (partial) => { fs.writeFileSync(partial, 'new'); briefly(handle); });
    console.log(fs.readFileSync(path, 'utf8'));

    // It lets go once the replacement has been written, which this process then waits for without its event loop.
    const scanner = \`const handle = fs.openSync(process.argv[1]); console.log();
      const timer = setInterval(() => fs.readdirSync(path.dirname(process.argv[1])).length > 1 && setTimeout(process.exit, 100), 20);\`;
    await once(spawn(process.execPath, ['-e', scanner, path]).stdout, 'data');
    writeSettingsFile(path, 'saved');
    console.log(JSON.parse(fs.readFileSync(path, 'utf8')));

    hold();
    await replaceFile(path, async (partial) => fs.writeFileSync(partial, 'lost')).catch((error) => console.log(error.message));`;
  const printed = await outputOf(startScript(script, write(`${folder}\\file`, 'first')));
  expect(printed).toMatch(/^false\nnew\nsaved\nThe file is open in another program/);
  expect(readdirSync(onHost(folder))).toEqual(['file']);
});

test("finds IINACT's logs in a Documents folder that was moved, and where its own settings say", async () => {
  const folder = windowsFolder();
  const logs = [`${folder}\\Journaux`, `${folder}\\Mes documents à moi\\IINACT`];
  for (const path of logs) write(`${path}\\Network.log`, chat(1));
  const key = 'HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Explorer\\User Shell Folders';
  await setRegistry(key, '/v', 'Personal', '/t', 'REG_EXPAND_SZ', '/d', '%MOVED%\\Mes documents à moi');
  const settings = `import fs from 'node:fs'; const folder = process.env.APPDATA + '/XIVLauncher/pluginConfigs';
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(folder + '/IINACT.json', JSON.stringify({ LogFilePath: process.argv[1] }));`;
  await outputOf(startScript(settings, logs[0]));
  await outputOf(launch('afterlog', ['connect', '--data', folder], { env: { MOVED: folder } }));
  const { connectors } = JSON.parse(readFileSync(onHost(`${folder}\\afterlog.json`), 'utf8'));
  expect(connectors.map(({ path }) => path)).toEqual(logs);
});
