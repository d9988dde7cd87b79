import { exec } from 'node:child_process';
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { SCENE } from '../combat/split.js';
import { connectMcp, eventually, scratchFolder } from '../support/harness.js';
import { enter, openDashboard, shows, type } from './browser.js';
import { steadyPull } from './fights-support.js';

const lines = (count, from = 0) =>
  Array.from({ length: count }, (_, n) => `${JSON.stringify({ type: 'tick', data: { n: from + n } })}\n`).join('');
const cutGzip = (text) => gzipSync(text).subarray(0, -2000);
const fileOf = (name, content) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });
const rowOf = (page, name) => page.getByRole('region', { name: 'Sources' }).getByRole('row', { name });

test('a cut gzip gives its error and what was kept, and the result outlasts the page', async () => {
  const { page, server, visit, importFile } = await openDashboard();
  await importFile(fileOf('cut.ndjson.gz', cutGzip(lines(20_000))));
  const results = page.locator('.uploads');
  await shows(results, 'is kept as the source "cut.ndjson.gz"');
  const { events } = await server.call('recorder_status');
  expect(events).toBeGreaterThan(1000);
  await visit('Fights');
  await visit('Sources');
  await shows(results, `${events} of its events`);
  await page.reload();
  await shows(results, `${events} of its events`);
});

test('an import can be given a year and a zone, and be done again', async () => {
  const { page, server, importFile, click } = await openDashboard();
  page.on('dialog', (dialog) => dialog.accept());
  await importFile(fileOf('server.log', 'Mar  1 20:00:00 host game[1]: started\n'));
  await shows(page.locator('.uploads'), 'Set the year');
  const importer = page.getByRole('region', { name: 'Import' });
  await importer.getByText('Import options').click();
  await type(importer.getByLabel('Year'), '2019', 600);
  await type(importer.getByLabel('Time zone'), 'Asia/Tokyo');
  await click('Import again');
  await eventually(async () => expect((await server.all())[1]?.timestamp).toBe(Date.parse('2019-03-01T11:00Z')));
});

test('an import can be deleted with its fights, which leaves a second import of the file', async () => {
  const { page, server, importFile, click } = await openDashboard();
  const sources = async () => (await server.call('combat_recording_list')).encounters.map(({ source }) => source);
  const night = [...SCENE, ...steadyPull()].map((event) => `${JSON.stringify(event)}\n`).join('');
  await importFile(fileOf('night.ndjson', night));
  page.once('dialog', (dialog) => dialog.accept());
  await click('Import again');
  await shows(page.locator('.uploads'), 'into the source “night.ndjson#2”');

  const questions = [];
  page.on('dialog', (dialog) => (questions.push(dialog.message()) > 1 ? dialog.accept() : dialog.dismiss()));
  const stored = await server.all({ sources: ['night.ndjson'] });
  await click('Delete night.ndjson');
  expect(questions).toEqual([expect.stringMatching(/events and 1 fight, pinned or not\? This cannot be undone/)]);
  expect(await server.all({ sources: ['night.ndjson'] })).toEqual(stored);

  await click('Delete night.ndjson');
  await page.getByRole('button', { name: 'Delete night.ndjson', exact: true }).waitFor({ state: 'detached' });
  expect(await server.all({ sources: ['night.ndjson'] })).toEqual([]);
  expect(await sources()).toEqual(['night.ndjson#2']);
  expect((await server.call('combat_recording_list')).encounters[0].alsoRecordedBy).toBeUndefined();
});

test('a source can be deleted only once its fight is over', async () => {
  const { page, server, visit } = await openDashboard();
  await server.push([...SCENE, ...steadyPull().slice(0, 50)], { source: 'game' });
  await visit('Sources');
  await shows(rowOf(page, 'game'), 'In a fight');
  expect(await rowOf(page, 'game').getByRole('button').count()).toBe(0);
  await server.push(steadyPull().slice(50), { source: 'game' });
  await shows(rowOf(page, 'game'), 'Delete');
});

test('in a narrow window, importing and adding come straight after the sources', async () => {
  const { page, visit } = await openDashboard({}, { viewport: { width: 700, height: 860 } });
  await visit('Sources');
  const topOf = async (name) => (await page.getByRole('region', { name, exact: true }).boundingBox()).y;
  const tops = await Promise.all(['Sources', 'Import', 'Add a source', 'Storage'].map(topOf));
  expect(tops).toEqual(tops.toSorted((a, b) => a - b));
});

test('a source says how much of it is still kept, and Live that the rest was removed', async () => {
  const { page, server, visit } = await openDashboard();
  await server.push([{ type: 'tick' }, { type: 'tick' }, { type: 'tock' }], { source: 'clock' });
  await visit('Sources');
  const counts = () => rowOf(page, 'clock').locator('.number:not(.minor)').allInnerTexts();
  await eventually(async () => expect(await counts()).toEqual(['3', '3', '0']));
  await server.recorder.forOwner.deleter.delete({ sources: ['clock'] });
  await eventually(async () => expect(await counts()).toEqual(['3', '0', '0']));
  await page.getByRole('link', { name: 'clock' }).click();
  await shows(page.locator('main'), 'have been removed');
  await shows(page.locator('main'), 'No stored event matches');
});

test('a file source is down, and says since when, while it can read nothing, and is clean once it recovers', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'a.ndjson'), lines(1));
  const { page, visit } = await openDashboard({
    connectors: [{ type: 'file', name: 'game', path: folder, pollMs: 50 }],
  });
  await visit('Sources');
  const row = rowOf(page, 'game');
  await shows(row, 'Connected');

  writeFileSync(join(folder, 'b.ndjson.gz'), cutGzip(lines(2000, 1)));
  await shows(row, 'Down');
  await shows(row, `since ${new Date().toLocaleDateString('en-US', { dateStyle: 'medium' })}`);
  await shows(row, 'b.ndjson.gz');
  rmSync(join(folder, 'b.ndjson.gz'));
  await shows(row, 'Connected');
  expect(await row.innerText()).not.toMatch(/b\.ndjson|since/);

  appendFileSync(join(folder, 'a.ndjson'), '{broken\n'.repeat(10));
  await shows(row, 'Rejecting');
  appendFileSync(join(folder, 'a.ndjson'), lines(1, 5000));
  await shows(row, 'Connected');
  expect(await row.innerText()).not.toContain('JSON');
});

test('a log can be followed and removed without a terminal', async () => {
  const folder = join(scratchFolder(), 'My Logs, é');
  const { page, server, visit, click } = await openDashboard();
  page.on('dialog', (dialog) => dialog.accept());
  await visit('Sources');
  const form = page.getByRole('region', { name: 'Add a source' });
  await enter(form.getByLabel('Path'), `"${folder}"`, 50);
  await shows(form, 'does not exist');
  expect(server.recorder.configuration.settings.connectors).toEqual([]);

  mkdirSync(folder);
  writeFileSync(join(folder, 'a.ndjson'), lines(2));
  await click('Add');
  await shows(rowOf(page, 'My Logs'), 'Connected');
  expect(await server.all({ types: ['tick'] })).toHaveLength(2);
  await click('Add');
  await shows(form, 'There is already the connector');

  await click('Remove My Logs, é');
  await eventually(() => expect(server.recorder.configuration.settings.connectors).toEqual([]));
  expect(await server.all({ types: ['tick'] })).toHaveLength(2);
});

test('a connector that does not answer is added only on request', async () => {
  const { page, visit, click } = await openDashboard();
  await visit('Sources');
  await page.getByLabel('Type of source').selectOption('deucalion');
  await enter(page.getByLabel('Address'), join(scratchFolder(), 'pipe'));
  await click('Add it anyway');
  await shows(rowOf(page, 'deucalion'), 'Down');
});

test('the commands and addresses on offer reach this recorder, with its token and its directory', async () => {
  const token = `it's "$HOME"`;
  const { page, server, visit } = await openDashboard({ token });
  const demo = await page.locator('pre', { hasText: '--demo' }).innerText();
  expect((await promisify(exec)(`${demo} --help`)).stdout).toContain('Usage: afterlog serve');
  await promisify(exec)(await page.locator('pre', { hasText: 'curl' }).innerText());
  expect(await server.all()).toMatchObject([{ type: 'hello' }]);

  await visit('Packets');
  const live = await page.locator('pre', { hasText: 'dumpcap' }).innerText();
  await promisify(exec)(live.replace('dumpcap -w -', 'cat docs/examples/regatta.pcap'));
  await shows(page.getByRole('navigation', { name: 'Captures' }), 'packets');

  await visit('Sources');
  const offered = page.getByRole('region', { name: 'Connect an agent' }).locator('pre');
  await page.getByLabel('MCP client').selectOption('cursor');
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport(JSON.parse(await offered.innerText()).mcpServers.afterlog));
  onTestFinished(() => client.close());
  expect((await client.callTool({ name: 'query_events', arguments: { types: ['hello'] } })).content[0].text).toContain(
    '"count":1',
  );

  await page.getByLabel('MCP client').selectOption({ label: 'Any other, over HTTP' });
  const [url, header] = (await offered.innerText()).split('\n');
  const agent = await connectMcp(url, Object.fromEntries([header.split(': ')]));
  expect((await agent.call('query_events', { types: ['hello'] })).count).toBe(1);
});
