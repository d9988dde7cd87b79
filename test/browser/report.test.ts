import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { reportAsHtml } from '../../src/report/html.js';
import { buildReport } from '../../src/report/report.js';
import { SCENE } from '../combat/split.js';
import { bossPull } from '../season/support.js';
import { openRecorder, scratchFolder } from '../support/harness.js';
import { openPage } from './browser.js';

it('shows a report from its file alone, with names as text, on a phone too', async () => {
  const markup = '</title></svg><img src=x onerror=alert(1)>"&amp;';
  const events = [...SCENE, ...[80, 50, 0].flatMap((hp, index) => bossPull(100 * index, hp))];
  const { push, call } = await openRecorder();
  const renamed = JSON.stringify(events).replace(/Ann|Ogre|Strike|Cave/g, (name) => name + markup.replace('"', '\\"'));
  await push(JSON.parse(renamed));
  const path = join(scratchFolder(), 'report.html');
  writeFileSync(path, reportAsHtml(await buildReport(call, { name: 'Ogre' })));

  const { page } = await openPage(pathToFileURL(path).href);
  await page.setViewportSize({ width: 360, height: 700 });
  expect(await page.locator('h2').innerText()).toBe(`Ogre${markup}`);
  expect(await page.locator('li').first().innerText()).toContain(`Ann${markup} ×2`);
  expect(await page.locator('img, script').count()).toBe(0);
  const heights = await page.locator('circle').evaluateAll((dots) => dots.map((dot) => dot.getAttribute('cy')));
  expect(heights).toEqual(['20.00%', '50.00%', '100.00%']);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});
