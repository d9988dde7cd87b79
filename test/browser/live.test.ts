import { expect, test } from 'vitest';
import { eventually } from '../support/harness.js';
import { openDashboard, shows } from './browser.js';

const chat = (message) => ({ type: 'chat', data: { channel: 'say', sender: 'Pell', message } });
const numbered = (count) => Array.from({ length: count }, (_, index) => chat(`line ${index + 1}`));
const numbersIn = async (page) =>
  (await page.locator('.event').allInnerTexts()).map((text) => Number(/line (\d+)/.exec(text)[1]));

test('a pushed event arrives, and its markup stays text in the list and in its JSON', async () => {
  const { page, server } = await openDashboard();
  await shows(page.locator('main'), 'Nothing is recorded yet');
  expect(page.url()).toBe(`${server.url}/`);
  const markup = '<img src=x onerror=alert(1)><b>hi</b>';
  await server.post('/v1/events', [chat(markup)]);
  await page.getByRole('link', { name: markup }).click();
  await shows(page.locator('.json'), `"message": "${markup}"`);
  expect(await page.locator('main img, main b').count()).toBe(0);
  await shows(page.getByRole('figure', { name: 'Events per second' }), 'chat');
});

test('a filter is kept in the address, and never hides a gap', async () => {
  const { page, server } = await openDashboard();
  await server.push([chat('apples'), { type: 'gap', data: { reason: 'cable pulled', missed: 7 } }, chat('pears')]);
  await page.getByLabel('contains').fill('pears');
  await page.keyboard.press('Enter');
  await page.reload();
  await shows(page.locator('.events'), '7 missed · cable pulled');
  await shows(page.locator('.events'), 'pears');
  expect(await page.locator('.event').count()).toBe(2);
});

test('a paused list holds still, and catches up when resumed', async () => {
  const { page, server, click } = await openDashboard();
  await server.push(numbered(1));
  await shows(page.locator('.events'), 'line 1');
  await click('Pause');
  await server.push([{ type: 'log', data: { message: 'line 2' } }]);
  await shows(page.getByRole('figure'), 'log');
  expect(await numbersIn(page)).toEqual([1]);
  await click('Resume');
  await eventually(async () => expect(await numbersIn(page)).toEqual([2, 1]));
});

test('scrolling reaches the first of more events than the page holds, and comes back', async () => {
  const { page, server, click } = await openDashboard();
  await server.push(numbered(4000));
  await page.reload();
  async function scrollUntil(by, wanted) {
    await eventually(async () => {
      await page.locator('.events').evaluate((list, top) => list.scrollBy({ top }), by);
      expect(await numbersIn(page)).toContain(wanted);
    });
    const numbers = await numbersIn(page);
    expect(numbers.length).toBeLessThan(100);
    expect(numbers).toEqual(numbers.map((_, index) => numbers[0] - index));
  }
  await scrollUntil(5000, 1);
  await scrollUntil(-5000, 4000);
  await shows(page.locator('main'), 'Following');
  await scrollUntil(20_000, 1);
  await click('Resume');
  await eventually(async () => expect(await numbersIn(page)).toContain(4000));
});

test('the page carries on across a restart, missing and repeating nothing', async () => {
  const { page, server } = await openDashboard();
  await server.push(numbered(2));
  await shows(page.locator('.events'), 'line 2');
  await server.close();
  await shows(page.getByRole('status'), 'Reconnecting');
  const restarted = await server.restart();
  await restarted.push([chat('line 3')]);
  await eventually(async () => expect(await numbersIn(page)).toEqual([3, 2, 1]));
});
