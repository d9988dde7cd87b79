import { expect, test } from 'vitest';
import { reportAsHtml } from '../../src/report/html.js';
import { buildReport } from '../../src/report/report.js';
import { death, hit, SCENE } from '../combat/split.js';
import { bossPull, HOUR, trashPull } from '../season/support.js';
import { eventually } from '../support/harness.js';
import { openDashboard, shows } from './browser.js';
import { cellsOf, downloaded, hasRows, link, paramsOf } from './fights-support.js';

const DAY = 24 * HOUR;
const crushed = (seconds) => [
  hit(seconds, 'Ogre', 'Bo', 9, { actionId: '9', actionName: 'Crush', hpAfter: 0 }),
  death(seconds, 'Bo'),
];

/** Two nights on the Ogre, and one pull of a boss whose name contains that. */
const SEASON = [
  ...SCENE,
  ...bossPull(0, 80, {}, crushed(5)),
  ...bossPull(100, 60, {}, crushed(105)),
  ...bossPull(2 * DAY, 30),
  ...bossPull(2 * DAY + 100, 45, { name: 'Ogre King' }),
  ...bossPull(2 * DAY + 200, 0),
];

async function openProgress() {
  const dashboard = await openDashboard();
  await dashboard.server.push(SEASON);
  await dashboard.visit('Progress');
  const { nights } = (await dashboard.server.call('combat_progress')).bosses[0];
  const card = (name) => dashboard.page.getByRole('region', { name, exact: true });
  return { ...dashboard, card, dates: nights.map(({ date }) => date) };
}

test('a boss is shown across nights, and each view has an address', async () => {
  const { page, card, dates } = await openProgress();
  await hasRows(card('Nights'), [
    [dates[1], '2', '1', 'Kill', '15.0%', ''],
    [dates[0], '2', '0', '60.0%', '70.0%', ''],
  ]);
  expect(await page.locator('.figures dd').allInnerTexts()).toEqual(['4', '1', '0:20', 'Pull 4', '1:20']);

  await link(card('Nights'), dates[0]).click();
  await page.reload();
  await eventually(async () =>
    expect((await cellsOf(card('Pulls'))).map(([pull]) => pull)).toEqual(['Pull 2', 'Pull 1']),
  );
  await card('Pulls').getByRole('link', { name: 'Bo · Crush · 0:05' }).first().click();
  await shows(page.getByRole('article', { name: 'Death recap' }), 'Crush from Ogre');
  await page.goBack();

  await page.getByRole('link', { name: 'Ogre King' }).click();
  await eventually(async () =>
    expect(await page.locator('.figures dd').allInnerTexts()).toEqual(['1', '0', '45.0%', '–', '0:20']),
  );
});

test('a click on the chart opens that pull', async () => {
  const { page } = await openProgress();
  const { width } = await page.locator('.u-over').boundingBox();
  await page.locator('.u-over').click({ position: { x: (width * 2.5) / 4, y: 50 } });
  await shows(page.locator('.fight > .heading'), 'Pull 3');
});

test('what kills us counts first deaths or all, and says whom', async () => {
  const { page, card } = await openProgress();
  const killers = card('What kills us');
  await killers.getByRole('button', { name: 'Crush' }).click();
  await hasRows(killers, [
    ['Crush', '', '2'],
    ['Bo', '', '2'],
    ['Strike', '', '1'],
  ]);
  await page.getByLabel('Deaths counted').press('End');
  await page.waitForURL(/deaths=all/);
  await page.reload();
  await hasRows(killers, [
    ['Strike', '', '3'],
    ['Crush', '', '2'],
  ]);
});

test("the report is of just the chosen boss, or the command's own of a night", async () => {
  const { page, server, card, click, dates } = await openProgress();
  await card('Pulls').waitFor();
  const ofBoss = await downloaded(page, () => click('Download report'));
  expect(ofBoss.name).toBe(`report-ogre-${dates.join('-')}.html`);
  expect(ofBoss.text).toContain('2 nights, 4 pulls, 1 kill');
  expect(ofBoss.text).not.toContain('Ogre King');

  await page.getByLabel('Night', { exact: true }).selectOption(dates[1]);
  await page.getByLabel('Anonymise').check();
  const ofNight = await downloaded(page, () => click('Download the whole night'));
  expect(ofNight.name).toBe(`report-night-${dates[1]}-anonymised.html`);
  expect(ofNight.text).toBe(reportAsHtml(await buildReport(server.call, { night: dates[1], anonymise: true })));
});

test('new pulls are added, and do not change which boss is shown', async () => {
  const { page, server, card } = await openProgress();
  await card('Pulls').waitFor();
  await server.push([...bossPull(2 * DAY + 300, 10), ...bossPull(2 * DAY + 400, 70, { name: 'Troll' })]);
  await shows(page.getByRole('navigation', { name: 'Bosses' }), 'Troll');
  await shows(card('Pulls'), 'Pull 5');
  expect(paramsOf(page).boss).toBe('Ogre');
});

test('with the recorder stopped, the download says that it failed, and another boss has no figures', async () => {
  const { page, server, card, click } = await openProgress();
  await card('Pulls').waitFor();
  await server.close();
  await click('Download report');
  await shows(page.getByRole('alert'), 'The recorder does not answer.');
  await page.getByRole('link', { name: 'Ogre King' }).click();
  await shows(page.getByRole('heading', { level: 1 }), 'Ogre King');
  await shows(page.getByRole('alert'), 'The recorder does not answer.');
  expect(await page.locator('.figures, .table').count()).toBe(0);
});

test('it says why there is nothing to show', async () => {
  const { page, server, open } = await openDashboard();
  await server.push([...SCENE, ...trashPull(0)]);
  await open('progress?boss=Dragon');
  await shows(page.locator('main'), 'No boss pulls yet');
  await server.push(bossPull(100, 50));
  await shows(page.locator('main'), 'No pull of that boss is stored');
});
