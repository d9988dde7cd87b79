import axe from 'axe-core';
import { expect, test } from 'vitest';
import { spawnRecorder } from '../support/command.js';
import { scratchFolder } from '../support/harness.js';
import { openPage, shows } from './browser.js';

/** The links to follow from the top bar, and what the view must then show. */
const TOUR = [
  [['Live'], 'simulated-raid'],
  [['Explore'], 'with the cache'],
  [['Explore', 'Log patterns', /^Cannot trim/], 'IconCache.cs'],
  [['Explore', 'SQL', /^SELECT type/], 'damage'],
  [['Fights', 'Healing'], 'Shields absorbed'],
  [['Progress', /· Quake ·/], 'died at'],
  [['Progress', /· Quake ·/, 'Replay this death'], 'Play'],
  [['Progress'], 'What kills us'],
  [['Packets'], 'regatta.pcap'],
  [['Packets', 'Discover'], 'u16'],
  [['Sources'], 'simulated-plugin'],
  [['Permissions'], 'events_wait'],
];

test('the demo fills every view, with a contrast of 4.5 to 1 and no overflow, in both themes and widths', async () => {
  const { output } = await spawnRecorder(scratchFolder(), ['--demo']);
  const { page, visit } = await openPage(/Open +(\S+)/.exec(output.stdout)[1]);
  await page.evaluate(axe.source);
  const main = page.locator('main');
  for (const [[first, ...links], text] of TOUR) {
    await visit(first);
    for (const name of links) await main.getByRole('link', { name, exact: true }).first().click();
    await shows(main, text);
    for (const [colorScheme, width] of [
      ['dark', 700],
      ['light', 1280],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 860 });
      const { violations } = await page.evaluate(() => window.axe.run({ runOnly: ['color-contrast', 'label'] }));
      const faults = violations.flatMap(({ nodes }) => nodes.map(({ html }) => html));
      const overflowPx = await main.evaluate((element) => element.scrollWidth - element.clientWidth);
      expect({ text, colorScheme, faults, overflowPx }).toEqual({ text, colorScheme, faults: [], overflowPx: 0 });
    }
  }
}, 300_000);
