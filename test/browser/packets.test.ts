import { expect, test } from 'vitest';
import { openDashboard, shows } from './browser.js';

test('a typed field is decoded and lights up its bytes, and two packets can be compared', async () => {
  const { page, server, importFile } = await openDashboard();
  await importFile('docs/examples/regatta.pcap');
  await page.getByRole('link', { name: 'See the capture' }).click();
  await page.getByRole('link', { name: '#1', exact: true }).click();
  const { sessionId } = (await server.call('network_capture_status')).capture;
  const bytesOf = async (packetId) =>
    Buffer.from((await server.call('network_capture_read', { sessionId, packetId })).hex, 'hex');
  const [first, second] = [await bytesOf(1), await bytesOf(2)];

  await page.getByLabel('fields').fill('port: u16be @ 0x22, nonsense');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('row', { name: 'port' }), '7777');
  await shows(page.locator('.problem'), 'Cannot read “nonsense”');
  expect(await page.locator('.bytes .lit').allInnerTexts()).toEqual(['1E', '61']);

  await page.getByRole('link', { name: 'Compare with packet 2', exact: true }).click();
  const dump = page.getByRole('figure', { name: 'Bytes of packet 2' });
  await dump.waitFor();
  const marked = await dump.locator('.bytes .differs').allInnerTexts();
  expect(Buffer.from(marked.join(''), 'hex')).toEqual(second.filter((byte, at) => byte !== first[at]));
});
