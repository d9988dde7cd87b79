import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { BOSS, chatLine, damageLine, TANK, victoryLine } from '../support/act-lines.js';
import { openRecorder, scratchFolder, startServer } from '../support/harness.js';
import { asAgent } from './support.js';

const TELL = chatLine(2000, 'Quillon', 'marmalade', '000D');
const LOG = `${[damageLine(1000, TANK, BOSS, 5), TELL, TELL.slice(10), chatLine(3000, 'Mira', 'hi'), victoryLine(4000)].join('\n')}\n`;

/** Closing the database in this process would drop the recorder's lock. */
const inAnotherProcess = (script, path) =>
  execFileSync(process.execPath, ['-p', script, path], { encoding: 'utf8' }).trim();

it('tells an agent of nothing hidden in a file that it surveys or imports', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'night.log'), LOG);
  const call = asAgent(await startServer({ importDirs: [folder], permissions: { hiddenKinds: ['combat'] } }));
  const survey = await call('archive_import', { path: 'night.log', dryRun: true });
  expect([survey.events, survey.eventCounts, survey.fights]).toEqual([1, { chat: 1 }, []]);
  const report = await call('archive_import', { path: 'night.log' });
  expect(report).toMatchObject({ problems: [expect.stringMatching(/^line 3: /)], encounters: [] });
  expect(JSON.stringify([survey, report])).not.toMatch(/Quillon|marmalade/);
});

it('keeps its lock though a connector and importDirs lead to the database', async () => {
  const data = scratchFolder();
  const path = join(data, 'afterlog.db');
  const server = await startServer({ importDirs: [data], connectors: [{ type: 'file', path }] }, data);
  await expect(asAgent(server)('archive_import', { path })).rejects.toMatchObject({ code: 'forbidden' });
  const script =
    "try { require('better-sqlite3')(process.argv[1], { timeout: 0 }).pragma('user_version') } catch (error) { error.code }";
  expect(inAnotherProcess(script, path)).toBe('SQLITE_BUSY');
});

it("leaves no deleted text in a running recorder's files, not even in a source's last error", async () => {
  const { data, importBytes, call } = await startServer();
  await importBytes(LOG);
  await call('events_delete', { contains: 'Quillon' });
  const script =
    "fs.readdirSync(process.argv[1]).filter((name) => fs.readFileSync(path.join(process.argv[1], name)).includes('Quillon'))";
  expect(inAnotherProcess(script, data)).toBe('[]');
});

it.each([0, 1])("leaves another program's database of version %i untouched", async (version) => {
  const data = scratchFolder();
  const path = join(data, 'afterlog.db');
  new Sqlite(path).exec(`CREATE TABLE notes (text); PRAGMA user_version = ${version}`).close();
  const before = readFileSync(path);
  await expect(openRecorder({}, data)).rejects.toThrow(/another program's database/);
  expect(readFileSync(path)).toEqual(before);
});

it('audits an import, but no listing, dry run or poll', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'night.log'), LOG);
  const { call, recorder } = await openRecorder({ importDirs: [folder] });
  const changes = () => recorder.audit.list(9).map(({ target }) => target);
  await call('plugin_data_subscribe', { key: 'fps' });
  await call('plugin_data_poll', { key: 'fps' });
  await call('archive_import');
  await call('archive_import', { path: 'night.log', dryRun: true });
  expect(changes()).toEqual(['plugin_data_subscribe']);
  await call('archive_import', { path: 'night.log' });
  expect(changes()).toEqual(['archive_import', 'plugin_data_subscribe']);
});
