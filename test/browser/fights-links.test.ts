import { expect, test } from 'vitest';
import { at, end, hit, SCENE, start } from '../combat/split.js';
import { bossPull } from '../season/support.js';
import { eventually } from '../support/harness.js';
import { openDashboard, shows } from './browser.js';
import { link, openFight, paramsOf, steadyPull } from './fights-support.js';

test('a link opens a fight beyond the newest 200, with its page of the list', async () => {
  const later = Array.from({ length: 205 }, (_, index) => bossPull(200 + 60 * index, 50)).flat();
  const { page, main, click, open, ids } = await openFight([...steadyPull(), ...later]);
  await shows(main, '10,000 total');
  await shows(page.locator('.heading'), 'Pull 1 ·');

  const list = page.getByRole('navigation', { name: 'Pulls' });
  await shows(list, '201–206 of 206');
  await shows(list.locator('[aria-current=true]'), 'Pull 1 ·');
  await click('Newer');
  await shows(list, '1–200 of 206');
  await list.hover();
  await page.mouse.wheel(0, 50_000);
  await eventually(async () => expect(await list.evaluate((element) => element.scrollTop)).toBeGreaterThan(5000));
  await click('Older');
  await shows(list, '201–206 of 206');

  await open(`fights?id=${ids.at(-1)}&versus=${ids[0]}`);
  await shows(page.locator('.pair > :last-child'), '10,000 total');
  await open('fights?id=0123456789abcdef');
  await shows(main, 'That fight is not stored');
});

test('a link opens the second recording of a pull, which can be unpinned and leads to the first', async () => {
  const { page, main, server, open, click } = await openFight(steadyPull());
  const sparse = steadyPull().filter((event, index) => event.type !== 'damage' || index % 2 === 1);
  await server.push([...SCENE, ...sparse], { source: 'laptop' });
  const [copy] = (await server.call('combat_recording_list')).encounters[0].alsoRecordedBy;
  await server.call('combat_recording_configure', { pin: [copy.id] });
  await open(`fights?id=${copy.id}`);
  await shows(main, '5,000 total');
  await shows(main, 'Recorded by laptop');
  await click('Unpin');
  await page.getByRole('button', { name: 'Pin', exact: true }).waitFor();
  await page.locator('.copies a').click();
  await shows(main, '10,000 total');
});

test('opened from the top bar, the view stays with its pull when another ends', async () => {
  const { page, server, visit } = await openDashboard();
  await server.push([...SCENE, ...steadyPull()]);
  await visit('Fights');
  await shows(page.locator('main'), '10,000 total');
  await server.push(steadyPull(200, 300));
  const pulls = page.getByRole('navigation', { name: 'Pulls' }).getByRole('link');
  await eventually(async () => expect(await pulls.count()).toBe(2));
  expect(await pulls.last().getAttribute('aria-current')).toBe('true');
  await shows(page.locator('main'), '10,000 total');

  await visit('Fights');
  await shows(page.locator('main'), '30,000 total');
  await page.goBack();
  await shows(page.locator('main'), '10,000 total');
});

test('the figures follow the heading when a grown log is imported again', async () => {
  const { page, server, visit } = await openDashboard();
  const lines = [...SCENE, ...steadyPull()].map((event) => `${JSON.stringify(event)}\n`);
  const importLines = (count) => server.importBytes(lines.slice(0, count).join(''), { name: 'night.ndjson' });
  await importLines(SCENE.length + 41);
  await visit('Fights');
  await shows(page.locator('main'), '4,000 total');
  const before = paramsOf(page).id;
  await importLines(Infinity);
  await shows(page.getByRole('heading', { level: 1 }), 'Wipe');
  await shows(page.locator('main'), '10,000 total');
  expect(paramsOf(page).id).toBe(before);
});

test('a running fight is followed to its end', async () => {
  const { page, main, server } = await openFight([start(0, 'encounter', { name: 'Ogre' }), hit(1, 'Ann', 'Ogre', 100)]);
  await shows(main, '100 total');
  await server.push([hit(9, 'Ann', 'Ogre', 150)]);
  await shows(main, '250 total');
  await server.push([hit(19, 'Ann', 'Ogre', 50), end(20, 'encounter', 'kill'), at(60, 'note')]);
  await shows(page.getByRole('heading', { level: 1 }), 'Kill');
  await shows(main, '300 total, 15 DPS');
});

test('with the recorder stopped, actions say that they failed, and no figures stand under another heading', async () => {
  const { page, main, server, click } = await openFight([...steadyPull(), ...steadyPull(200, 300)]);
  await shows(main, '10,000 total');
  await server.close();
  await click('Export');
  await shows(page.locator('.heading').getByRole('alert'), 'The recorder does not answer.');
  await link(page, 'Healing').click();
  await eventually(async () => expect(await main.innerText()).not.toContain('10,000'));
  await page.getByRole('link', { name: 'Pull 2' }).click();
  await eventually(async () => expect(await page.getByRole('heading', { level: 1 }).count()).toBe(0));
  await shows(main.getByRole('alert'), 'The recorder does not answer.');
  await server.restart();
  await shows(main, '30,000 total');
});
