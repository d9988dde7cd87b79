import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { at, death, end, hit, SCENE, start } from '../combat/split.js';
import { eventually } from '../support/harness.js';
import { openDashboard } from './browser.js';

export const link = (page, name) => page.getByRole('link', { name, exact: true });
export const paramsOf = (page) => Object.fromEntries(new URLSearchParams(page.url().split('?')[1]));

/** The cells of each row, as text. */
export const cellsOf = (scope) =>
  scope
    .locator('.table tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())));

export const hasRows = (scope, rows) => eventually(async () => expect(await cellsOf(scope)).toEqual(rows));

/** A wipe of 100.5 s, in which Ann deals `dps` in the middle of each second. Bo's death is reported after its end. */
export const steadyPull = (from = 0, dps = 100) => [
  start(from, 'encounter', { name: 'Ogre' }),
  ...Array.from({ length: 100 }, (_, second) => hit(from + second + 0.5, 'Ann', 'Ogre', dps)),
  hit(from + 100.4, 'Ogre', 'Bo', 7, { hpAfter: 0 }),
  end(from + 100.5, 'encounter', 'wipe'),
  death(from + 102, 'Bo'),
  at(from + 140, 'note'),
];

/** Records the events, and opens the oldest fight. `ids` are oldest first. */
export async function openFight(events, query = '', options = {}) {
  const dashboard = await openDashboard({}, options);
  await dashboard.server.push([...SCENE, ...events]);
  const { encounters } = await dashboard.server.call('combat_recording_list', { sort: 'oldest', maxBytes: 1 << 20 });
  const ids = encounters.map(({ id }) => id);
  await dashboard.open(`fights?id=${ids[0]}${query}`);
  return { ...dashboard, ids, main: dashboard.page.locator('main') };
}

export async function dragChart(page, fromShare, toShare) {
  const { x, y, width } = await page.locator('.u-over').first().boundingBox();
  await page.mouse.move(x + width * fromShare, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + width * toShare, y + 50, { steps: 4 });
  await page.mouse.up();
}

export async function downloaded(page, act) {
  const [file] = await Promise.all([page.waitForEvent('download'), act()]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), 'utf8') };
}
