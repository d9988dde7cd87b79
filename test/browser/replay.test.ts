import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { at, death, end, gain, hit, start } from '../combat/split.js';
import { corpusPath } from '../support/corpus.js';
import { eventually } from '../support/harness.js';
import { openDashboard, shows } from './browser.js';
import { link, openFight, paramsOf, steadyPull } from './fights-support.js';

const seen = (seconds, actorId, x, y, hp = 100) => at(seconds, 'hp', { actorId, hp, maxHp: 100, x, y });

/** Ann stands still. Bo walks from her along x at one unit a second, and is killed at 20 s. */
const walk = (game = 'test') => [
  start(0, 'encounter', { name: 'Ogre', game }),
  hit(0, 'Ann', 'Ogre', 1, { x: 0, y: -10 }),
  ...Array.from({ length: 10 }, (_, step) => [
    seen(2 * step, 'Ann', 0, 0),
    seen(2 * step, 'Bo', 2 * step, 0, 100 - step),
  ]).flat(),
  gain(19, 'Ogre', 'Bo', 'Doom'),
  hit(20, 'Ogre', 'Bo', 99, { hpAfter: 0, maxHp: 100, x: 20, y: 0 }),
  death(20, 'Bo'),
  end(30, 'encounter', 'wipe'),
  at(70, 'note'),
];

/** Where Bo is drawn from Ann, in tenths of the Ogre's distance from her. */
async function offsetOfBo(page) {
  const places = await page.locator('.marker').evaluateAll((markers) =>
    markers.map((marker) => [
      marker.querySelector('title').textContent,
      marker
        .getAttribute('transform')
        .match(/-?[\d.]+/g)
        .map(Number),
    ]),
  );
  const { Ann, Bo, Ogre } = Object.fromEntries(places);
  const unit = Math.hypot(Ogre[0] - Ann[0], Ogre[1] - Ann[1]) / 10;
  return Bo.map((value, axis) => Math.round((value - Ann[axis]) / unit));
}
const showsBoAt = (page, offset) => eventually(async () => expect(await offsetOfBo(page)).toEqual(offset));

test('a death leads to the map just before the blow, with the victim and their statuses', async () => {
  const { page, click } = await openFight(walk(), '&view=deaths');
  await link(page, 'Replay this death').click();
  await showsBoAt(page, [20, 0]);
  await shows(page.locator('.map'), 'Bo dies at 0:20.0: Strike');
  await shows(page.getByRole('button', { pressed: true }), '91%');
  await shows(page.locator('.statuses'), 'Doom');
  await click('+5 s');
  await shows(page.getByRole('button', { pressed: true }), 'Dead');
  expect(await page.locator('.marker.stale title').allTextContents()).toEqual(['Ogre', 'Ann']);
});

test('the slider works from the keyboard, and its time is in the address', async () => {
  const { page } = await openFight(walk(), '&view=replay');
  const slider = page.getByRole('slider', { name: 'Time' });
  for (const key of ['PageUp', 'PageUp', 'PageUp', 'ArrowRight']) await slider.press(key, { delay: 100 });
  await page.waitForURL(/at=9100/);
  await showsBoAt(page, [9, 0]);
  await page.reload();
  await showsBoAt(page, [9, 0]);
  await page.getByRole('button', { name: 'Bo · Strike' }).press('Enter');
  await showsBoAt(page, [20, 0]);
  await eventually(() => expect(paramsOf(page)).toMatchObject({ at: '19850', follow: 'Bo' }));
});

test('it plays to the end and stops', async () => {
  const { page, click } = await openFight(walk(), '&view=replay&at=22000');
  await page.getByLabel('Speed').selectOption('8');
  await click('Play');
  await page.waitForURL(/at=30000/);
  await page.getByRole('button', { name: 'Play' }).waitFor();
});

test("WoW's x axis points north", async () => {
  const { page } = await openFight(
    walk('wow').toSpliced(0, 0, at(-1, 'map_change', { to: 8, game: 'wow' })),
    '&view=replay&at=10000',
  );
  await showsBoAt(page, [0, -10]);
});

test("a real raid's map has its players and boss, and none of the game's markers", async () => {
  const { page, server, open } = await openDashboard();
  const [id] = (await server.importBytes(readFileSync(corpusPath('wow', 'classic-raid-kill.txt')))).encounters;
  await open(`fights?id=${id}&view=deaths`);
  await link(page, 'Replay this death').click();
  await shows(page.locator('.map'), 'Frozen Shrapnel');
  expect(await page.locator('.marker.friend').count()).toBe(10);
  await shows(page.locator('.unit.enemy'), 'Mekgineer Thermaplugg');
});

/** For twenty minutes Ann, Bo and Cy walk along x, ten units apart in y. Cy is far away for the last ten seconds. */
const dungeon = () => [
  at(-1, 'actor', { id: 'Cy', name: 'Cy', role: 'player' }),
  start(0, 'encounter', { name: 'Ogre' }),
  ...Array.from({ length: 600 }, (_, step) => [
    ...['Ann', 'Bo', 'Cy'].map((name) => hit(2 * step, name, 'Ogre', 1)),
    seen(2 * step, 'Ann', 2 * step, 0),
    seen(2 * step, 'Bo', 2 * step, 10),
    seen(2 * step, 'Cy', step < 595 ? 2 * step : 0, 5),
  ]).flat(),
  end(1200, 'encounter', 'kill'),
  at(1240, 'note'),
];

/** The players whose markers are on the map, and how many pixels lie between Ann's and Bo's. */
async function viewOf(page) {
  const map = await page.getByRole('img', { name: 'Map of positions' }).boundingBox();
  const boxOf = (name) => page.locator('.marker', { hasText: name }).locator('circle').boundingBox();
  const [Ann, Bo, Cy] = await Promise.all(['Ann', 'Bo', 'Cy'].map(boxOf));
  const isShown = ({ x, y }) => x > map.x && x < map.x + map.width && y > map.y && y < map.y + map.height;
  const shown = Object.entries({ Ann, Bo, Cy }).flatMap(([name, box]) => (isShown(box) ? name : []));
  return { shown, gap: Bo.y - Ann.y };
}

test('in a long dungeon the map shows the place where the group is, and says who is elsewhere', async () => {
  const { page, open, ids } = await openFight(dungeon(), '&view=replay');
  async function showsAt(query, shown) {
    await open(`fights?id=${ids[0]}&view=replay&${query}`);
    await eventually(async () => expect((await viewOf(page)).shown).toEqual(shown));
    expect((await viewOf(page)).gap).toBeGreaterThan(60);
  }
  await showsAt('at=10000', ['Ann', 'Bo', 'Cy']);
  await showsAt('at=1196000', ['Ann', 'Bo']);
  await shows(page.locator('.map'), 'Zoom out for 1 player further off');
  await showsAt('at=700000', ['Ann', 'Bo', 'Cy']);
  await showsAt('at=1196000&follow=Cy', ['Cy']);
});

test("the chosen player's statuses are in sight, however many players there are", async () => {
  const names = Array.from({ length: 25 }, (_, index) => `Raider${index}`);
  const raid = names.flatMap((name, index) => [
    at(1, 'actor', { id: name, name, role: 'player' }),
    hit(1, name, 'Ogre', 1),
    seen(1, name, index, 5),
  ]);
  const { page } = await openFight(walk().toSpliced(4, 0, ...raid), '&view=replay&at=19500&follow=Bo');
  await shows(page.locator('.statuses'), 'Doom');
  expect(await page.locator('.unit.friend').count()).toBe(27);
  const [list, statuses] = await Promise.all(
    ['.stage aside', '.statuses'].map((part) => page.locator(part).boundingBox()),
  );
  expect(statuses.y + statuses.height).toBeLessThanOrEqual(list.y + list.height);
});

test('a fight without positions says so', async () => {
  const { page, main } = await openFight(steadyPull(), '&view=deaths');
  await shows(main, 'Bo died at');
  expect(await link(page, 'Replay this death').count()).toBe(0);
  await link(page, 'Replay').click();
  await shows(main, 'This fight has no positions');
});
