import { expect, test } from 'vitest';
import { eventually } from '../support/harness.js';
import { enter, shows, type } from './browser.js';
import { dragChart, link, openFight, paramsOf, steadyPull } from './fights-support.js';

const boxesOf = (page) => ({ from: page.getByLabel(/^from/), to: page.getByLabel(/^to/) });

test('a bound that is typed slowly survives the redraws in between', async () => {
  const { page, main } = await openFight(steadyPull());
  await enter(boxesOf(page).to, '45', 1300);
  await shows(main, '4,500 total');
  expect(paramsOf(page).to).toBe('45000');
});

test('a bound can be typed as a clock time, and cleared', async () => {
  const { page, main } = await openFight(steadyPull());
  const { from, to } = boxesOf(page);
  await enter(to, '1:30');
  await shows(main, '9,000 total');
  await enter(from, '80,6 s');
  await shows(main, '900 total from 1:20.6 to 1:30');
  await enter(to, '');
  await shows(main, '1,900 total from 1:20.6 to the end');
  await enter(from, '');
  await shows(main, '10,000 total,');
  expect(await page.getByRole('alert').count()).toBe(0);
});

test('an impossible slice is refused in plain words, and can be put right with the other bound', async () => {
  const { page, main, open, ids } = await openFight(steadyPull(), '&from=10000&to=20000');
  const { from, to } = boxesOf(page);
  await type(from, '30');
  await from.press('Tab');
  await shows(page.getByRole('alert'), 'The slice must end after it starts.');
  await shows(main, '1,000 total from 0:10 to 0:20');
  await enter(to, '50');
  await shows(main, '2,000 total from 0:30 to 0:50');
  await enter(to, 'soon');
  await shows(page.getByRole('alert'), '“soon” is not a time.');
  await link(page, 'Whole fight').click();
  await eventually(async () => expect(await to.inputValue()).toBe(''));
  await enter(from, '500');
  await shows(page.getByRole('alert'), 'the fight is only 1:40 long');

  await open(`fights?id=${ids[0]}&from=9000&to=0`);
  await shows(page.getByRole('alert'), 'The slice must end after it starts.');
  await shows(main, '10,000 total,');
});

test('a slice to the end keeps the death that is reported after it', async () => {
  const { page } = await openFight(steadyPull(), '&view=deaths');
  const { from, to } = boxesOf(page);
  const deaths = page.getByRole('navigation', { name: 'Deaths' });
  await enter(from, '30');
  await page.waitForURL(/from=30000/);
  await shows(deaths, 'Bo');
  await enter(to, '90');
  await shows(page.locator('main'), 'Nobody died in this slice');
  await enter(to, '1:40');
  await shows(deaths, 'Bo');
  await dragChart(page, 0.5, 1.01);
  await page.waitForURL(/from=50000$/);
  await shows(deaths, 'Bo');
});

test('a drag shows the very bounds that its figures are for', async () => {
  const { page, main } = await openFight(steadyPull());
  await shows(main, '10,000 total');
  await dragChart(page, 0.203, 0.6);
  await page.waitForURL(/to=/);
  expect(paramsOf(page)).toMatchObject({ from: '20000', to: '60000' });
  await shows(main, '4,000 total');
  const { from, to } = boxesOf(page);
  expect([await from.inputValue(), await to.inputValue()]).toEqual(['0:20', '1:00']);
});

test('a comparison keeps the slice, and can change it', async () => {
  const { page, ids } = await openFight([...steadyPull(), ...steadyPull(200, 300)], '&from=10000&to=20000');
  await page.getByLabel('Compare with').selectOption(ids[1]);
  const [left, right] = [page.locator('.pair > :first-child'), page.locator('.pair > :last-child')];
  await shows(left, '1,000 total');
  await shows(right, '3,000 total');
  await enter(boxesOf(page).to, '30');
  await shows(left, '2,000 total');
  await shows(right, '6,000 total');
});
