import { expect, test } from 'vitest';
import { eventually } from '../support/harness.js';
import { enter, openDashboard, shows } from './browser.js';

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

test("a character's level is not shown as a log's", async () => {
  const { page, server } = await openDashboard();
  await server.push(['level_up', 'log'].map((type) => ({ type, data: { level: 50 } })));
  await shows(page.locator('.events'), 'log error');
  expect(await page.getByRole('link', { name: 'level_up' }).innerText()).not.toContain('error');
});

test('a filter is kept in the address, and never hides a gap', async () => {
  const { page, server } = await openDashboard();
  await server.push([chat('apples'), { type: 'gap', data: { reason: 'cable pulled', missed: 7 } }, chat('pears')]);
  await enter(page.getByLabel('contains'), 'pears', 300);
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

test('the wheel passes every one of 8,000 events, and the list never jumps', async () => {
  const { page, server, click } = await openDashboard({}, { viewport: { width: 1280, height: 2400 } });
  await server.push(numbered(8000));
  await page.reload();
  await shows(page.locator('.events'), 'line 8000');
  await click('Pause');
  await page.locator('.events').hover();
  const inView = () =>
    page.locator('.events').evaluate((list) => {
      const { top, bottom } = list.getBoundingClientRect();
      const rows = [...list.querySelectorAll('.event')].filter((row) => {
        const box = row.getBoundingClientRect();
        return box.bottom > top && box.top < bottom;
      });
      return rows.map((row) => Number(/line (\d+)/.exec(row.textContent)[1]));
    });
  const seen = new Set(await inView());
  while (!seen.has(1)) {
    const [topBefore] = await inView();
    await page.mouse.wheel(0, 1300);
    await eventually(async () => {
      const numbers = await inView();
      expect(numbers.length).toBeGreaterThan(70);
      expect(numbers[0]).toBeLessThan(topBefore);
      for (const number of numbers) seen.add(number);
    });
  }
  expect(seen.size).toBe(8000);
  expect(await page.locator('.event').count()).toBeLessThan(200);
  await click('Resume');
  await eventually(async () => expect((await numbersIn(page))[0]).toBe(8000));
});

test('PageDown goes on working after a row was clicked, and the arrows choose events', async () => {
  const { page, server } = await openDashboard();
  await server.push(numbered(1000));
  await page.reload();
  await page.getByRole('link', { name: 'line 1000' }).click();
  await page.keyboard.press('ArrowDown');
  await shows(page.locator('.json'), 'line 999');
  const scrolled = () => page.locator('.events').evaluate((list) => list.scrollTop / list.clientHeight);
  for (let presses = 1; presses <= 8; presses++) {
    await page.keyboard.press('PageDown');
    await eventually(async () => expect(await scrolled()).toBeGreaterThan(presses * 0.8));
  }
});

test('rows have their date and their fractions, and a gap in nanoseconds is shown as it came', async () => {
  const { page, server } = await openDashboard({}, { timezoneId: 'Asia/Tokyo' });
  await server.push([
    { type: 'heal', timestamp: '2024-03-01T20:00:00Z', data: { actionName: 'Regen', amount: 0.4 } },
    { type: 'gap', data: { reason: 'stall', from: 1.7e18, to: 1.8e18 } },
  ]);
  await page.reload();
  await shows(page.locator('.events'), '2024-03-02 05:00:00.000');
  await shows(page.locator('.events'), 'Regen · 0.4');
  await shows(page.locator('.gap'), '1700000000000000000 to 1800000000000000000');

  await enter(page.getByLabel('before'), '2024-03-02 05:01');
  await enter(page.getByLabel('since'), '2024-03-02');
  await page.reload();
  await shows(page.locator('.events'), 'Regen');
});

test("a comma in a source's name or inside quotes is no separator", async () => {
  const { page, server, visit } = await openDashboard();
  await server.push([chat('line 1')], { source: 'raid, night "2"' });
  await server.push([chat('line 2')], { source: 'raid' });
  await server.push([chat('line 3, and more'), { ...chat('line 4'), data: { sender: "Y'sha", message: 'line 4' } }], {
    source: 'Pell, Juno',
  });
  const lists = (...numbers) => eventually(async () => expect(await numbersIn(page)).toEqual(numbers));
  await visit('Sources');
  await page.getByRole('link', { name: 'raid, night' }).click();
  await lists(1);
  await enter(page.getByLabel('sources'), 'Pell, Juno');
  await lists(4, 3);
  await enter(page.getByLabel('where'), "message = 'line 3, and more', sender = Pell");
  await lists(3);
  await enter(page.getByLabel('where'), `sender = Y'sha, message != Pell's`);
  await lists(4);
  await enter(page.getByLabel('where'), 'message ~ "3, and"');
  await lists(3);
});

test('the rate counts events as they arrive, whatever their times', async () => {
  const { page, server } = await openDashboard();
  await shows(page.locator('main'), 'Nothing in the last three minutes');
  await server.push([{ ...chat('line 1'), timestamp: '2020-01-01T00:00:00Z' }]);
  await shows(page.getByRole('figure', { name: 'Events per second' }), 'chat');
});

test('with the recorder stopped, another filter shows no old rows and an action says that it failed', async () => {
  const { page, server, visit } = await openDashboard();
  await server.push(numbered(1));
  await page.getByRole('link', { name: 'line 1' }).click();
  await shows(page.locator('.json'), 'line 1');
  await server.close();
  await shows(page.locator('#app'), 'may be out of date');
  await page.evaluate(() => location.assign('#/live?event=2&types=log'));
  await shows(page.getByRole('region', { name: 'Event 2' }), 'does not answer');
  expect(await page.locator('main').innerText()).not.toContain('line 1');

  const restarted = await server.restart();
  await visit('Permissions');
  await page.getByLabel('Rule for query_events').waitFor();
  await restarted.close();
  await page.getByLabel('Rule for query_events').selectOption('deny');
  await shows(page.locator('main').getByRole('alert'), 'does not answer');
  expect(await page.getByLabel('Rule for query_events').inputValue()).toBe('');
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
