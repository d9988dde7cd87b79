import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { raiders } from '../../src/combat/simulator/lore.js';
import { localDate } from '../../src/common/text.js';
import { reportAsMarkdown } from '../../src/report/markdown.js';
import { buildReport } from '../../src/report/report.js';
import { SCENE, T0 } from '../combat/split.js';
import { runCommand } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder, scratchFolder, startServer } from '../support/harness.js';
import { bossPull, recordSeason, trashPull } from './support.js';

const WEEK = { weeks: 1, pulls: 18, pullMs: 60_000 };
const report = (data, ...args) => runInProcess(['report', '--data', data, ...args]);

it('is of the latest night, of a given night or of a boss', async () => {
  const live = await openRecorder();
  const truth = await recordSeason(live, WEEK);
  const pullsIn = async (scope) => (await buildReport(live.call, scope)).bosses.flatMap(({ pulls }) => pulls);
  const outcomes = (pulls) => pulls.map(({ isKill, outcome }) => isKill ?? outcome === 'kill');
  expect(outcomes(await pullsIn())).toEqual(outcomes(truth.filter(({ night }) => night === 2)));
  expect(outcomes(await pullsIn({ night: localDate(T0) }))).toEqual(outcomes(truth.filter(({ night }) => night === 0)));

  const pulls = truth.filter(({ name }) => name === 'Molten Regent');
  const { title, bosses } = await buildReport(live.call, { name: 'regent' });
  expect([title, bosses[0].pulls.length]).toEqual(['Molten Regent', pulls.length]);
  const [leader] = bosses[0].rankings.find((ranking) => ranking.title === 'Interrupts').rows;
  expect(JSON.stringify(bosses[0]).match(/Raw, with pets( and overheal)?/g)).toEqual([
    'Raw, with pets',
    'Raw, with pets and overheal',
  ]);
  expect(leader.value).toBe(
    pulls.flatMap(({ interrupts }) => interrupts).filter((name) => name === leader.label).length,
  );
});

it('is written by a running recorder as HTML or Markdown, and names nobody when anonymised', async () => {
  const server = await startServer();
  await recordSeason(server, WEEK);
  for (const [file, beginning] of [
    ['season.html', '<!doctype html>'],
    ['season.md', '# Raid progress'],
  ]) {
    const path = join(scratchFolder(), file);
    const written = async (...args) => {
      expect(await report(server.data, '--since', '2026-01-01', '-o', path, ...args)).toMatchObject({ code: 0 });
      return readFileSync(path, 'utf8');
    };
    const [named, anonymous] = [await written(), await written('--anonymise')];
    expect(named.startsWith(beginning)).toBe(true);
    expect(named).toContain('Juno Pike');
    for (const { name } of raiders(8)) expect(anonymous).not.toContain(name);
    expect(new Set(anonymous.match(/Player \d+/g)).size).toBe(8);
  }
});

it('keeps names as text in Markdown', async () => {
  const { push, call } = await openRecorder();
  await push([...SCENE, ...bossPull(0, 50, { name: '[x](https://e.test) <b> @everyone\n# 1:100:' })]);
  const markdown = reportAsMarkdown(await buildReport(call));
  expect(markdown).toContain('## \\[x\\](https\\://e.test) \\<b\\> \\@\u200beveryone ↵ \\# 1\\:100:\n');
  expect(markdown).toContain('In combat: 0:20');
});

it("hides a player's name that a boss goes by", async () => {
  const { push, call } = await openRecorder();
  await push([...SCENE, ...bossPull(0, 50, { name: 'Ann' })]);
  expect(JSON.stringify(await buildReport(call, { name: 'Ann', anonymise: true }))).not.toContain('Ann');
});

it.each([
  [[], /no finished boss pull to report/],
  [['--boss', 'Troll'], /no finished boss pull that matches/],
  [['--night', '2026-03-09'], /no finished boss pull on the night of 2026-03-09/],
  [['--night', '1/3/26'], /"1\/3\/26" is not a date such as/],
  [['--night', 'today', '--since', '1d'], /not both/],
])('says why there is nothing to write for %j', async (args, message) => {
  const { push, recorder, data } = await openRecorder();
  await push([...SCENE, ...trashPull(0)]);
  await recorder.close();
  expect(await report(data, ...args)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
});

it('says what a fight of release 0.1.0 lacks', async () => {
  const data = scratchFolder();
  copyFileSync(join(import.meta.dirname, '../stored-format/3/afterlog.db'), join(data, 'afterlog.db'));
  const env = { AFTERLOG_RETENTION_ENCOUNTERS_MAX_AGE_DAYS: '1000000' };
  const { stdout } = await runInProcess(['report', '--data', data], { env });
  expect(stdout).toMatch(/Simulated Colossus.*Mira Thorn.*stored by Afterlog 0\.1\.0, which lack/s);
});

it("has the whole night when the recorder's midnight is not the command's", async () => {
  const server = await startServer();
  // These two pulls straddle 05:00 UTC, which is midnight in New York.
  await server.push([...SCENE, ...bossPull(35_900, 50), ...bossPull(36_100, 0)]);
  for (const TZ of ['America/New_York', 'Etc/GMT+12']) {
    const { stdout } = await runCommand(['report', '--format', 'markdown', '--data', server.data], { env: { TZ } });
    expect(stdout, TZ).toContain('2 pulls, 1 kill');
  }
});
