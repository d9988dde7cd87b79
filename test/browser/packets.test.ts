import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLIENT, pcapFile, SERVER, udp, zeros } from '../packets/build.js';
import { pushed, saveTable } from '../packets/capture-fixtures.js';
import { eventually } from '../support/harness.js';
import { enter, openDashboard, shows } from './browser.js';

/** Opens the page on a capture of pushed packets. `prepare` may write to the data directory first. */
async function openPushed(packets, address, { prepare = (_data) => {}, ...options } = {}) {
  const dashboard = await openDashboard({}, options);
  const { server } = dashboard;
  prepare(server.data);
  await server.push(packets);
  const { capture } = await server.call('network_capture_start', { since: '1m', maxBytesPerPacket: 100_000 });
  await dashboard.open(`packets?capture=${capture.sessionId}&${address}`);
  return { ...dashboard, sessionId: capture.sessionId };
}

async function openFile(file, address = '') {
  const dashboard = await openDashboard();
  await dashboard.server.importBytes(file, { name: 'game.pcap' });
  await dashboard.open(`packets?${address}`);
  return dashboard;
}

const withByte = (length, at) => zeros(length).fill(0xab, at, at + 1);
const cellsOf = (page, selector, expected) =>
  eventually(async () => expect(await page.locator(`.bytes ${selector}`).allInnerTexts()).toEqual(expected));

test.each([
  [1500, 1200],
  [70_000, 69_000],
])('two packets of %d bytes that differ at %d show that byte', async (length, at) => {
  const packets = [zeros(length), withByte(length, at)].map((bytes) => pushed(bytes.toString('hex')));
  const { page } = await openPushed(packets, 'packet=1');
  await page.getByRole('link', { name: 'Compare with packet 2' }).click();
  const card = page.getByRole('region', { name: 'Packet 1' });
  await shows(card, '1 differing byte');
  await cellsOf(page, '.differs', ['00', 'AB']);
  await card.getByRole('button', { name: 'Earlier bytes' }).click();
  await cellsOf(page, '.differs', []);
  await shows(card, '1 differing byte');
  await card.getByRole('link', { name: String(at), exact: true }).click();
  await cellsOf(page, '.differs', ['00', 'AB']);
});

test('payloads are compared side by side, and bytes that were not captured are not compared', async () => {
  const packets = [pushed('EE0102030405', { payloadOffset: 1 }), pushed('EEEE01FF03', { payloadOffset: 2, length: 7 })];
  const { page } = await openPushed(packets, 'packet=1&versus=2');
  const card = page.getByRole('region', { name: 'Packet 1' });
  await shows(card, '1 differing byte');
  await shows(card, 'not compared: 2 bytes');
  await shows(card, '1 outside it');
});

test('opcode counts follow a running capture to its end', async () => {
  const { page, server, open } = await openDashboard();
  const { sessionId } = (await server.call('network_capture_start', { durationSeconds: 600 })).capture;
  const send = (count) => server.push(Array.from({ length: count }, () => pushed('01', { opcode: 7 })));
  await send(1);
  await open('packets');
  const counted = page.getByRole('navigation', { name: 'Opcodes' }).getByRole('link', { name: '0x0007' });
  await shows(counted, '1');
  await send(41);
  await shows(counted, '42');
  await send(11);
  await server.call('network_capture_stop', { sessionId });
  await shows(counted, '53');
});

test('a name from the opcode table is marked as unverified, and so is the layout that it leads to', async () => {
  const packets = [pushed('00'.repeat(16), { opcode: 7, direction: 'receive' })];
  const { page } = await openPushed(packets, 'packet=1', { prepare: (data) => saveTable(data, { ContainerInfo: 7 }) });
  await shows(page.getByRole('link', { name: '0x0007' }), 'ContainerInfo unverified');
  await shows(page.getByRole('row', { name: '#1' }), 'ContainerInfo unverified');
  await shows(page.getByRole('region', { name: 'Fields' }), 'chosen by an unverified opcode name');
});

test("offsets are labelled as they are typed, and count from the payload as the tools' do", async () => {
  const frames = [17, 18].map((value) => udp(SERVER, CLIENT, zeros(48).fill(value, 32, 33)));
  const { page, server } = await openFile(pcapFile(frames), 'packet=1');
  const { sessionId } = (await server.call('network_capture_status')).capture;
  const { spans } = await server.call('network_capture_compare', { sessionId });
  const { offset } = spans.find(({ kind }) => kind !== 'constant');
  // Longer than the page takes between two redraws.
  await enter(page.getByLabel('fields', { exact: true }), `hp: u8 @ ${offset}, nonsense`, 120);
  await cellsOf(page, '.lit', ['11']);
  expect(await page.locator('.hex > div:has(.lit) > small').innerText()).toBe(String(offset));
  await shows(page.getByRole('row', { name: 'hp' }), '17');
  await shows(page.getByRole('alert'), 'Cannot read “nonsense”');
});

function saveBoatLayout(data) {
  const fields = [
    { name: 'heading', type: 'uint', offset: 0, length: 2, format: { divisor: 10 } },
    { name: 'side', type: 'byte', offset: 2, format: { enum: 'Side' } },
  ];
  const layout = { name: 'Boat', opcode: 7, enums: [{ name: 'Side', values: { 2: 'Starboard' } }], fields };
  mkdirSync(join(data, 'layouts'));
  writeFileSync(join(data, 'layouts', 'boat.json'), JSON.stringify(layout));
}

const BOATS = ['2B040209', '2C040309'].map((hex) => pushed(hex, { opcode: 7 }));

test("a layout's divisor and enum are applied", async () => {
  const { page } = await openPushed(BOATS, 'packet=1', { prepare: saveBoatLayout });
  await shows(page.getByRole('row', { name: 'heading' }), '106.7 raw 1067');
  await shows(page.getByRole('row', { name: 'side' }), 'Starboard raw 2');
});

test('a cut capture says so on its page', async () => {
  const whole = pcapFile([1, 2, 3].map(() => udp(SERVER, CLIENT, zeros(40))));
  const { page, server } = await openFile(whole.subarray(0, -10));
  const { cut } = (await server.call('network_capture_status')).capture;
  await shows(page.locator('main'), '2 packets');
  await eventually(async () =>
    expect((await page.locator('main').innerText()).toLowerCase()).toContain(cut.toLowerCase()),
  );
});

/** WCAG's ratio for each element, with its background laid over that of its card. */
const contrastsOf = (elements) =>
  elements.map((element) => {
    const canvas = new OffscreenCanvas(1, 1).getContext('2d');
    const luminance = (...colors) => {
      for (const color of colors) Object.assign(canvas, { fillStyle: color }).fillRect(0, 0, 1, 1);
      const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
      const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => linear(value / 255));
      return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const { color, backgroundColor } = getComputedStyle(element);
    const pair = [
      luminance(getComputedStyle(element.closest('.card')).backgroundColor, backgroundColor),
      luminance(color),
    ];
    return Math.max(...pair) / Math.min(...pair);
  });

test.each(['light', 'dark'])('lit, differing and focused bytes can be read in the %s theme', async (colorScheme) => {
  const fields = Array.from({ length: 8 }, (_, at) => `f${at}: u16 @ ${2 * at}`).join();
  const packets = ['0000', '00FF'].map((pair) => pushed(pair.repeat(9)));
  const { page } = await openPushed(packets, `packet=1&versus=2&fields=${fields}`, { colorScheme });
  await page.getByRole('button', { name: 'f4' }).focus();
  await cellsOf(page, '.focus', ['00', '00', '00', 'FF']);
  expect(Math.min(...(await page.locator('.bytes span').evaluateAll(contrastsOf)))).toBeGreaterThanOrEqual(4.5);
});

test('saving keeps the fields of a layout, and replaces one only when that is ticked', async () => {
  const { page, server } = await openPushed(BOATS, 'packet=1', { prepare: saveBoatLayout });
  const saved = () => JSON.parse(readFileSync(join(server.data, 'layouts', 'boat.json'), 'utf8'));
  const before = saved();
  await enter(page.getByLabel('fields', { exact: true }), 'side: u8 @ 3');
  const confirmation = page.getByLabel('Replace the saved side of Boat');
  await confirmation.waitFor();
  await page.getByLabel('Layout name').press('Enter');
  await enter(page.getByLabel('Layout name'), 'Ship');
  await shows(page.getByRole('alert'), 'already has the layout "Boat"');
  expect(saved()).toEqual(before);

  await enter(page.getByLabel('Layout name'), 'Boat');
  await confirmation.check();
  await page.getByRole('button', { name: 'Add to Boat' }).click();
  await shows(page.locator('.saved'), 'Saved Boat');
  expect(saved()).toEqual({ ...before, fields: [before.fields[0], { name: 'side', type: 'u8', offset: 3 }] });
});

test('a saved field can be removed, and the others stay', async () => {
  const { page, server, click } = await openPushed(BOATS, 'packet=1', { prepare: saveBoatLayout });
  page.on('dialog', (dialog) => dialog.accept());
  const saved = () => JSON.parse(readFileSync(join(server.data, 'layouts', 'boat.json'), 'utf8'));
  const before = saved();
  await click('Remove heading');
  await cellsOf(page, '.lit', ['02']);
  expect(saved()).toEqual({ ...before, fields: [before.fields[1]] });
});

test('a field can count from the end of a saved text of any length', async () => {
  const packets = ['02 4869 07', '04 41686F79 09'].map((hex) => pushed(hex, { opcode: 7 }));
  const { page } = await openPushed(packets, 'packet=2&fields=who: utf8[u8] @ 0');
  await enter(page.getByLabel('Layout name'), 'Hail');
  await shows(page.locator('.saved'), 'Saved Hail');
  await enter(page.getByLabel('fields', { exact: true }), 'gold: u8 @ who+0');
  await shows(page.getByRole('row', { name: 'gold' }).locator('code'), '9');
  await shows(page.getByRole('row', { name: 'who' }), 'Ahoy');
  await page.getByRole('button', { name: 'Add to Hail' }).click();
  await page.getByRole('button', { name: 'Remove gold' }).waitFor();
  expect(await page.getByRole('button', { name: 'Remove who' }).isDisabled()).toBe(true);
});

test('with the recorder stopped, actions say so and no bytes stand under another packet', async () => {
  const { page, server, click } = await openPushed(BOATS, 'packet=1&fields=crew: u8 @ 3', { prepare: saveBoatLayout });
  await cellsOf(page, '.lit', ['2B', '04', '02', '09']);
  await page.getByRole('button', { name: 'Add to Boat' }).waitFor();
  await server.close();
  await click('Add to Boat');
  await shows(page.locator('form').getByRole('alert'), 'does not answer');
  await page.getByRole('link', { name: '#2' }).click();
  await shows(page.getByRole('region', { name: 'Packet 2' }), 'does not answer');
  await cellsOf(page, 'span', []);
  await eventually(async () => expect(await page.getByRole('row', { name: 'heading' }).count()).toBe(0));
});
