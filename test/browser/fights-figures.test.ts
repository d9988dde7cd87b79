import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { actor, at, cast, death, end, heal, hit, start } from '../combat/split.js';
import { corpusPath } from '../support/corpus.js';
import { eventually } from '../support/harness.js';
import { openDashboard, shows } from './browser.js';
import { cellsOf, downloaded, link, openFight, steadyPull } from './fights-support.js';

const ARENA = ['wow', 'retail-arena-korean.txt'];
const RAMUH = ['act', 'ramuh-wipe-2020.log'];

const pullWith = (events) => [
  start(0, 'encounter', { name: 'Ogre' }),
  ...events,
  end(30, 'encounter', 'wipe'),
  at(70, 'note'),
];

async function openLog(path, query = '') {
  const dashboard = await openDashboard();
  const [id] = (await dashboard.server.importBytes(readFileSync(corpusPath(...path)))).encounters;
  await dashboard.open(`fights?id=${id}${query}`);
  return { ...dashboard, id, main: dashboard.page.locator('main') };
}

/** What the chart's legend says with the pointer at a share of its width. */
async function legendAt(page, share) {
  const { x, y, width } = await page.locator('.u-over').boundingBox();
  await page.mouse.move(x + width * share - 1, y + 40);
  await page.mouse.move(x + width * share, y + 50);
  const [, dps, hps] = await page.locator('.u-value').allInnerTexts();
  return { dps: Number.parseFloat(dps), hps: Number.parseFloat(hps) };
}

test("a healer's total includes shields, and a shield's row is not 0", async () => {
  const { page } = await openLog(ARENA, '&view=healing');
  await page.getByRole('button', { name: 'Hero3' }).click();
  const [priest, ...below] = await cellsOf(page);
  expect(priest.slice(2, 6)).toEqual(['49,274,384', '1,176,477', '68.1%', '12,582,429']);
  expect(below.filter((cells) => cells[2] === '9,068,923' && cells[5] === '9,068,923')).toHaveLength(1);
  await shows(page.locator('.breakdown'), 'HPS (raw, overheal and downtime included)');
});

test("the chart's HPS includes shields", async () => {
  const shields = Array.from({ length: 30 }, (_, second) => ({
    ...heal(second + 0.5, 'Bo', 'Ann', 40),
    type: 'absorb',
  }));
  const { page } = await openFight(pullWith([hit(0, 'Ann', 'Ogre'), ...shields]));
  await eventually(async () => expect((await legendAt(page, 0.5)).hps).toBe(40));
});

test("the chart's last point is as high as the others", async () => {
  const { page } = await openFight(steadyPull());
  await eventually(async () => expect((await legendAt(page, 0.5)).dps).toBeGreaterThan(90));
  for (const share of [0.97, 0.985, 0.998]) expect((await legendAt(page, share)).dps).toBeGreaterThan(90);
});

test('the death list blames no hit that was survived', async () => {
  const { page } = await openLog(RAMUH, '&view=deaths');
  const fallen = page.getByRole('navigation', { name: 'Deaths' }).getByRole('link', { name: 'Ember Frost' });
  await fallen.click();
  expect(await fallen.innerText()).toMatch(/No lethal hit$/);
  await shows(page.getByRole('article'), 'The last hit, which they survived, was Levinforce from Ramuh for 26,184.');
});

test('estimated ticks and overheal are marked', async () => {
  const { page, main } = await openLog(RAMUH);
  await shows(main, 'marks an estimate');
  const totals = Object.fromEntries((await cellsOf(page)).map(([name, , total, dps]) => [name, [total, dps]]));
  expect(totals).toMatchObject({
    'Fenn Harrow SMN': ['≈1,969,713', '≈17,389'],
    'Briar Stone WAR': ['883,831', '7,803'],
  });
  await link(page, 'Healing').click();
  await shows(main, 'Overheal is an estimate');
  expect((await cellsOf(page))[0].at(-1)).toMatch(/^≈\d/);
});

test('a killing blow without proof is marked', async () => {
  const { page } = await openFight(
    pullWith([hit(1, 'Ann', 'Ogre'), hit(9, 'Ogre', 'Bo'), death(10, 'Bo')]),
    '&view=deaths',
  );
  await shows(page.getByRole('navigation', { name: 'Deaths' }), 'Strike (inferred)');
});

test('more than 100 actors and 25 abilities are shown, and what is cut is counted', async () => {
  const crowd = Array.from({ length: 120 }, (_, index) => `Raider ${index}`);
  const spells = Array.from({ length: 300 }, (_, index) => ({ actionId: `s${index}`, actionName: `Spell ${index}` }));
  const hits = [
    ...crowd.map((name) => hit(1, name, 'Ogre')),
    ...spells.map((spell) => hit(2, 'Ann', 'Ogre', 5, spell)),
  ];
  const { page } = await openFight([...crowd.map((name) => actor(name, 'player')), ...pullWith(hits)]);
  await eventually(async () => expect(await cellsOf(page)).toHaveLength(121));
  await page.getByRole('button', { name: /Ann$/ }).click();
  await shows(page.locator('.child').last(), '38 smaller rows not shown');
  expect(await page.locator('.child').count()).toBe(262 + 1);
});

test('rows that do not fit a result are counted', async () => {
  const crowd = Array.from({ length: 150 }, (_, index) => `Raider ${index}`);
  const spells = Array.from({ length: 50 }, (_, index) => ({ actionId: `s${index}`, actionName: 'Fire '.repeat(20) }));
  const hits = crowd.flatMap((name) => spells.map((spell) => hit(1, name, 'Ogre', 1, spell)));
  const { page } = await openFight([...crowd.map((name) => actor(name, 'player')), ...pullWith(hits)]);
  await shows(page.locator('.warning'), 'of 150 rows are shown');
});

test('each arena team has a table of its own', async () => {
  const { page, main } = await openLog(ARENA);
  await shows(main, 'total');
  const tables = await page.locator('.table').allInnerTexts();
  expect(tables.map((text) => text.match(/Hero\d/g).sort())).toEqual([
    ['Hero3', 'Hero4'],
    ['Hero1', 'Hero2'],
  ]);
  expect((await page.locator('.breakdown h3').allTextContents()).join()).toMatch(/^Our team .* DPS,Enemy team .* DPS$/);
});

test.each([1280, 700])('tables fit their cards at %i px, compared or not', async (width) => {
  const { page, server, open, id } = await openLog(ARENA);
  const [other] = (await server.importBytes(readFileSync(corpusPath(...RAMUH)), { name: 'ramuh.log' })).encounters;
  await page.setViewportSize({ width, height: 860 });
  const overflows = () =>
    page.locator('.table, main').evaluateAll((all) => all.map((box) => box.scrollWidth - box.clientWidth));
  await open(`fights?id=${id}&versus=${other}`);
  await page.getByRole('button', { name: 'Fenn Harrow' }).click();
  await page.getByRole('button', { name: 'Hero2' }).click();
  expect(Math.max(...(await overflows()))).toBe(0);
  await link(page, 'Stop comparing').click();
  await page.getByRole('button', { name: 'Crit' }).first().waitFor();
  expect(Math.max(...(await overflows()))).toBe(0);
});

test('pulls of one minute can be told apart in the menu', async () => {
  const quick = (from) => [
    start(from, 'encounter', { name: 'Ogre' }),
    hit(from, 'Ann', 'Ogre'),
    end(from + 5, 'encounter', 'wipe'),
  ];
  const { page, main } = await openFight([...quick(0), ...quick(20), ...quick(40), at(99, 'note')]);
  await shows(main, 'total');
  const [, ...pulls] = await page.getByLabel('Compare with').locator('option').allInnerTexts();
  expect(pulls.map((text) => text.split(' · ').slice(0, 4))).toEqual([
    ['Ogre', 'Pull 3', 'Wipe', '0:05'],
    ['Ogre', 'Pull 2', 'Wipe', '0:05'],
  ]);
});

test('actors of one name can be told apart in the menu', async () => {
  const ids = ['4000A001', '4000A002', 'Creature-7-00AB12', 'Creature-8-00AB12'];
  const bites = ids.map((id, index) => cast(index + 1, id, 'Bite', { sourceName: 'Rat' }));
  const rats = ids.map((id) => actor(id, 'npc', { name: 'Rat' }));
  const { page } = await openFight([...rats, ...pullWith([hit(0, 'Ann', 'Ogre'), ...bites])], '&view=timeline');
  await page.getByLabel('Actor').waitFor();
  const names = (await page.getByLabel('Actor').locator('option').allInnerTexts()).map((text) => text.split(' · ')[0]);
  expect(names).toEqual(['Rat (7)', 'Rat (8)', 'Rat (A001)', 'Rat (A002)']);
});

test('the two exports have different names', async () => {
  const { page, click } = await openFight(steadyPull());
  const plain = await downloaded(page, () => click('Export'));
  const anonymised = await downloaded(page, () => click('Export anonymised'));
  expect(anonymised.name).toBe(plain.name.replace('.ndjson', '-anonymised.ndjson'));
  expect([plain, anonymised].map(({ text }) => text.includes('"Ann"'))).toEqual([true, false]);
});

test("totals and percentages both take the browser's separators", async () => {
  const hits = [hit(1, 'Ann', 'Ogre', 37_500), hit(2, 'Bo', 'Ogre', 12_500)];
  const { page } = await openFight(pullWith(hits), '', { locale: 'de-DE' });
  await eventually(async () => expect((await cellsOf(page))[0]).toEqual(expect.arrayContaining(['37.500', '75,0%'])));
});
