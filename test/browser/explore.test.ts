import { expect, test } from 'vitest';
import { eventually } from '../support/harness.js';
import { enter, openDashboard, shows, type } from './browser.js';

const START = Date.parse('2026-03-01T20:00:00Z');
const at = (second) => START + second * 1000;
const mark = (name, second) => ({
  type: 'mark',
  kind: 'recorder',
  subject: name,
  timestamp: at(second),
  data: { name },
});
const frames = (from, value) =>
  Array.from({ length: 50 }, (_, index) => ({
    type: 'metric',
    subject: 'frame.time',
    timestamp: at(from + index),
    data: { value, attributes: { zone: index % 2 ? 'market' : 'harbour' } },
  }));
const cellsOf = (page, name) => page.locator('.table').getByRole('row', { name }).getByRole('cell').allInnerTexts();

test('a field is drawn over time with its marks, and each choice has an address', async () => {
  const { page, server, visit } = await openDashboard({ throttleMs: 0 });
  await server.push([mark('old', 0), ...frames(1, 0.4), mark('new', 60), ...frames(61, 20)]);
  await visit('Explore');
  await page.getByRole('figure', { name: 'Average over time' }).waitFor();
  expect(await cellsOf(page, 'value')).toEqual(['value', '100', '0.4', expect.anything(), '10.2', '20', '20', '1,020']);

  await page.getByLabel('A line for each').selectOption('attributes.zone');
  await page.getByRole('link', { name: 'new', exact: true }).click();
  await page.reload();
  await eventually(async () => expect((await cellsOf(page, 'market')).slice(1, 3)).toEqual(['25', '20']));

  await page.getByRole('link', { name: 'Clear the filter' }).click();
  await eventually(async () => expect((await cellsOf(page, 'market'))[1]).toBe('50'));
  const { x, y, width } = await page.locator('.u-over').boundingBox();
  await page.mouse.move(x + width * 0.1, y + 90);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.3, y + 90, { steps: 4 });
  await page.mouse.up();
  await eventually(async () => expect((await cellsOf(page, 'market'))[6]).toBe('0.4'));
  expect(await page.getByLabel('since').inputValue()).toMatch(/^2026-03-0/);
});

test('each metric and pushed key is drawn by itself, and leads to its own events', async () => {
  const { page, server, open, click } = await openDashboard();
  const pushed = (subject, value) => ({ type: 'push', subject, data: { value } });
  await server.push([pushed('ping', 10), pushed('ping', 20), pushed('fps', 60)]);
  await open('explore');
  await page.getByRole('heading', { name: 'push · ping · value' }).waitFor();
  await server.push(frames(0, 1));
  await click('Refresh');
  await shows(page.getByLabel('Events', { exact: true }), 'metric frame.time (50)');
  expect(await page.getByRole('heading').allInnerTexts()).toEqual(['push · ping · value']);
  await page.getByLabel('Events', { exact: true }).selectOption({ label: 'push fps (1)' });
  await page.getByRole('heading', { name: 'push · fps · value' }).waitFor();
  await page.getByRole('link', { name: 'See the events' }).click();
  await shows(page.locator('.events'), 'value=60');
  expect(await page.locator('.event').count()).toBe(1);

  await open('explore?type=push&name=fps&types=metric');
  await shows(page.getByLabel('Events', { exact: true }), 'push fps (0)');
});

test('a field is on offer however rare it is, and is drawn though some values are no numbers', async () => {
  const { page, server, open } = await openDashboard();
  const stalls = { 300: 30, 301: 'NaN', 302: 50 };
  const frame = (index) => ({ fps: 60, gc: index in stalls ? { stallMs: stalls[index] } : undefined });
  await server.push(
    Array.from({ length: 600 }, (_, index) => ({ type: 'perf', timestamp: at(index), data: frame(index) })),
  );
  await open('explore');
  await page.getByLabel('Field', { exact: true }).selectOption('gc.stallMs');
  await eventually(async () => expect((await cellsOf(page, 'stallMs')).at(-1)).toBe('80'));
  await shows(page.locator('.warning'), 'Only 2 of the 3');
  await page.getByLabel('Show').selectOption('Count of events');
  await eventually(async () => expect(await cellsOf(page, '600')).toEqual(['events', '600']));
});

test('events without numbers are counted over time, from a time of day on', async () => {
  const { page, server, open } = await openDashboard({}, { timezoneId: 'Asia/Tokyo' });
  await page.clock.setFixedTime(START);
  const levels = ['error', 'info', 'error', 'error'];
  await server.push(levels.map((level, minute) => ({ type: 'log', timestamp: at(60 * minute), data: { level } })));
  await open('explore?splitBy=level');
  await page.getByRole('figure', { name: 'Count of events over time' }).waitFor();
  expect(await cellsOf(page, 'error')).toEqual(['error', '3']);
  await enter(page.getByLabel('Since'), '5:01');
  await eventually(async () => expect(await cellsOf(page, 'error')).toEqual(['error', '2']));
});

test('a pattern lists as many records as it counts, though others would fit it too', async () => {
  const { page, server, open } = await openDashboard();
  const logs = (length, level, messageOf) =>
    Array.from({ length }, (_, index) => ({ type: 'log', data: { level, message: messageOf(index) } }));
  await server.push([
    ...logs(3, 'info', (n) => `Sent ${n} items`),
    ...logs(4, 'error', (n) => `Sent ${n} items`),
    ...logs(5, undefined, (n) => `Sent ${n} items`),
    ...logs(6, 'info', (n) => `${n}`),
    ...logs(7, 'info', (n) => `Route ${n} ${'a = b '.repeat(40)}`),
    ...logs(2, 'info', () => ''),
    // More than a page, so the newest page has none of the others' records.
    ...logs(700, 'INF', () => 'Sent all my best items'),
  ]);
  const { patterns } = await server.call('events_summarize');
  expect(patterns.map(({ count }) => count).sort()).toEqual([2, 3, 4, 5, 6, 7, 700]);
  for (const { exampleId, count } of patterns.filter(({ count }) => count < 700)) {
    await open(`explore?view=patterns&pattern=${exampleId}`);
    await eventually(async () => expect(await page.locator('.event').count()).toBe(count));
    await shows(page.locator('.events'), 'Nothing earlier');
  }
});

test('a pattern leads to its own records, and to a stack trace', async () => {
  const { page, server, open } = await openDashboard();
  const log = (level, message, detail) => ({ type: 'log', data: { level, message, detail } });
  await server.push(
    [3, 14, 15].flatMap((n) => [
      log('error', `Lost (a/b) [slot] ${n} items?`, `NullReferenceException: ${n}\n   at Bag.Sort()`),
      log('error', `Lost (a/b) [slot] ${n} items? Found them again`),
      log('debug', `<b>Tick</b> ${n}`),
    ]),
  );
  await open('explore?view=patterns');
  await shows(page.locator('.table'), '<b>Tick</b> <*>');
  await page.getByRole('link', { name: 'Lost (a/b) [slot] <*> items?', exact: true }).click();
  await page.reload();
  await shows(page.locator('.record'), 'NullReferenceException: 3\n   at Bag.Sort()');
  await page.getByRole('link', { name: /15 items/ }).click();
  await shows(page.locator('.record'), 'NullReferenceException: 15');
  expect(await page.locator('.event').count()).toBe(3);
});

test('SQL gives a table, a chart or its error, and has an address', async () => {
  const { page, server, open, click } = await openDashboard({ throttleMs: 0 });
  await server.push(frames(0, 2.5));
  await open('explore?view=sql');
  await shows(page.getByRole('region', { name: 'Tables' }), 'metric');
  const result = page.getByRole('region', { name: 'Result' });
  await type(page.getByLabel('SQL'), 'select sum(valu) from metric', 60);
  await click('Run');
  await shows(result.getByRole('alert'), 'valu');

  await type(page.getByLabel('SQL'), "select time, attributes->>'zone' as zone, value from metric");
  await page.keyboard.press('Control+Enter');
  await shows(result, '50 rows');
  await shows(result.getByRole('row').nth(1), '2026-03-01T20:00:00.000Z\tharbour\t2.5');
  await server.push(frames(50, 2.5));
  await click('Run');
  await shows(page.getByRole('region', { name: 'Tables' }), 'metric 100');
  await result.getByRole('link', { name: 'Chart' }).click();
  await page.reload();
  await shows(result.getByRole('figure'), 'market');
});

test("a capture's page leads to SQL over its packets", async () => {
  const { page, importFile } = await openDashboard();
  await importFile('docs/examples/regatta.pcap');
  await page.getByRole('link', { name: 'See the capture' }).click();
  await page.getByRole('link', { name: 'SQL' }).click();
  await shows(page.getByRole('region', { name: 'Result' }), '100 rows');
  await shows(page.getByRole('region', { name: 'Tables' }), 'packets');
});
