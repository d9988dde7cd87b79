import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { corpusJson, corpusPath } from '../support/corpus.js';
import { eventually } from '../support/harness.js';
import { openDashboard, shows } from './browser.js';

const raid = () => [...simulateRaid({ startAt: Date.now() - 3_600_000 })];
const tab = (page, name) => page.getByRole('link', { name, exact: true }).click();

test('a real log is imported, and its first death can be read', async () => {
  const [death] = corpusJson('act', 'ramuh-wipe-2020.expected.json').deaths;
  const { page, server, importFile } = await openDashboard();
  await importFile(corpusPath('act', 'ramuh-wipe-2020.log'));
  await page.getByRole('link', { name: 'See 1 fight' }).click();
  await shows(page.getByRole('heading', { level: 1 }), 'Wipe');
  await tab(page, 'Deaths');
  const recap = page.getByRole('article', { name: 'Death recap' });
  const { actionName, amount } = (await server.call('combat_deaths')).deaths[0].killingBlow;
  await shows(recap, `${death.name} died at`);
  await shows(recap, `${actionName} from ${death.killer} for ${amount.toLocaleString('en-US')}`);
  await recap.getByRole('figure', { name: 'HP before the death' }).waitFor();
});

test("markup in a file's name and an actor's stays text", async () => {
  const { page, importFile } = await openDashboard();
  const [name, actor] = ['<img src=x onerror=alert(1)>.ndjson', '<b>Juno'];
  const lines = raid().map((event) => JSON.stringify(event).replaceAll('Juno', actor));
  await importFile({ name, mimeType: 'text/plain', buffer: Buffer.from(lines.join('\n')) });
  await shows(page.getByRole('region', { name: 'Sources' }), name);
  expect(await page.locator('main img').count()).toBe(0);
  await page.getByRole('link', { name: /^See \d+ fights/ }).click();
  await shows(page.locator('.table'), actor);
  expect(await page.locator('main b').count()).toBe(0);
});

test('a fight can be sliced, sorted, opened, pinned, exported and compared', async () => {
  const { page, server, visit, click } = await openDashboard();
  await server.push(raid());
  const { encounters } = await server.call('combat_recording_list');
  const [fight, other] = encounters.filter(({ endedAt }) => endedAt);
  await visit('Fights');

  const { x, y, width } = await page.locator('.u-over').boundingBox();
  await page.mouse.move(x + width / 4, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + 50, { steps: 4 });
  await page.mouse.up();
  await page.waitForURL(/to=/);
  const [fromMs, toMs] = /from=(\d+)&to=(\d+)/.exec(page.url()).slice(1).map(Number);
  expect(fromMs / fight.durationMs).toBeCloseTo(0.25, 1);
  const { total, rows } = await server.call('combat_breakdown', {
    encounterIds: [fight.id],
    fromMs,
    toMs,
    thenBy: 'ability',
  });
  await shows(page.locator('main'), `${total.toLocaleString('en-US')} total`);

  await click('Total');
  await click('Total');
  await shows(page.locator('.table tbody tr').first(), rows.at(-1).name);
  await page.getByRole('button', { name: rows[0].name }).click();
  await shows(page.locator('.child').last(), rows[0].rows[0].name);

  await click('Pin');
  await eventually(async () => expect((await server.call('combat_recording_status')).pinnedEncounters).toBe(1));
  const [saved] = await Promise.all([page.waitForEvent('download'), click('Export')]);
  expect(readFileSync(await saved.path(), 'utf8')).toContain(rows[0].name);

  await tab(page, 'Timeline');
  await page.getByLabel('Actor').selectOption(rows[0].id);
  await shows(page.locator('.timeline'), rows[0].rows[0].name);
  await page.getByLabel('Compare with').selectOption(other.id);
  const compared = await server.call('combat_breakdown', { encounterIds: [other.id], fromMs, toMs });
  await shows(page.locator('.pair > :last-child'), `${compared.total.toLocaleString('en-US')} total`);
});
