import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually } from '../support/harness.js';
import { enter, openDashboard, shows } from './browser.js';

const FRAMING = { port: 7777, lengthType: 'u16', lengthAdjust: -2, opcodeType: 'u16' };

async function openRegatta() {
  const dashboard = await openDashboard();
  for (const name of ['regatta.pcap', 'regatta.ndjson'])
    await dashboard.server.importBytes(readFileSync(`docs/examples/${name}`), { name });
  const { sessionId } = (await dashboard.server.call('network_capture_status')).capture;
  const link = (name) => dashboard.page.getByRole('link', { name, exact: typeof name === 'string' });
  const card = (name) => dashboard.page.getByRole('region', { name, exact: true });
  return { ...dashboard, sessionId, link, card };
}

test('the walkthrough can be done on the page, and the tools then use its layouts', async () => {
  const { page, server, sessionId, visit, click, link, card } = await openRegatta();
  await visit('Packets');
  await link('Discover').click();
  await shows(page.getByRole('row', { name: 'Length u16 at 0, less 2' }), '240');
  await enter(page.getByLabel('Protocol name'), 'regatta');
  await shows(page.locator('.heading'), '240 messages');

  await link('Discover').click();
  await page.getByRole('combobox', { name: 'Event' }).selectOption('collision');
  await enter(page.getByRole('searchbox', { name: 'Value to find' }), 'hull');
  await page.getByRole('row', { name: 'hull: u16 @ 8' }).getByRole('link').click();
  await shows(page.getByRole('row', { name: 'hull not saved' }), '885');
  await enter(page.getByLabel('Layout name'), 'Hull');
  await shows(page.getByRole('navigation', { name: 'Opcodes' }), '0x0009 Hull receive');

  await link('Table').click();
  await enter(page.getByLabel('where'), 'hull < 500');
  await eventually(async () =>
    expect(await card('Hull').locator('td code').allInnerTexts()).toEqual(['425', '310', '195']),
  );

  await link(/^0x0001/).click();
  await link('Constant and varying').click();
  await shows(page.getByRole('row', { name: 'Counter' }), '1 to 200 as u16, in steps of 1');
  await shows(card('Constant and varying bytes'), 'B5 0F 00 00 00');
  await link('Try offset 4 as a field').click();
  await page.getByRole('row', { name: 'at4 not saved' }).waitFor();
  await enter(page.getByLabel('fields', { exact: true }), 'x: f32 @ 10');
  await enter(page.getByLabel('Layout name'), 'Boat');
  await shows(page.locator('.saved'), 'Saved Boat');
  await enter(page.getByLabel('fields', { exact: true }), 'heading: u16 @ 14 / 10');
  await click('Add to Boat');
  await shows(page.locator('.saved'), 'Saved Boat');

  await page.reload();
  await shows(page.getByRole('row', { name: 'heading' }), '90 raw 900');
  const sql = 'select hull, x, heading from Hull join Boat using (timestamp) order by hull limit 1';
  expect((await server.call('query_sql', { sessionId, framing: 'regatta', sql })).rows).toEqual([[195, 72.25, 106.7]]);
});

test('messages are paged, read and compared, with the wheel or the keyboard', async () => {
  const { page, server, open, click, link, card } = await openRegatta();
  await server.call('network_protocol_save', { name: 'regatta', ...FRAMING });
  await open('packets');
  await page.getByRole('combobox', { name: 'Framing' }).selectOption('regatta');
  await link(/^0x0001/).click();
  await shows(card('Messages'), '1–100 of 200');

  await link('#1').focus();
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  await card('Message 2').waitFor();
  for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
  await shows(card('Message 2'), 'differing bytes');
  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').innerText()).toBe('Stop comparing');

  await click('Later');
  await shows(card('Messages'), '101–200 of 200');
  await page.reload();
  await shows(card('Messages'), '101–200 of 200');
  const list = card('Messages').locator('.table');
  await list.hover();
  await page.mouse.wheel(0, 10_000);
  const hiddenBelow = () => list.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
  await eventually(async () => expect(await hiddenBelow()).toBeLessThan(2));
});

test('a framing replaces a saved one only when that is ticked', async () => {
  const { page, server, open, click } = await openRegatta();
  await server.call('network_protocol_save', { name: 'regatta', port: 7777, lengthType: 'u32' });
  await open('packets?framing=regatta&view=discover');
  await shows(page.locator('main'), 'part of no whole message: 3,656');
  await enter(page.getByLabel('Protocol name'), 'Regatta');
  await page.getByLabel('Replace the framing of the protocol regatta').check();
  await click('Save and use this framing');
  await shows(page.locator('.heading'), '240 messages');
});
