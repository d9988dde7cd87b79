import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { recording } from '../connectors/running.js';
import { corpusJson, corpusPath } from '../support/corpus.js';
import { eventually, openRecorder } from '../support/harness.js';
import { overlayPluginStandIn } from '../support/stand-ins/overlayplugin.js';

async function fightsOf({ call }) {
  const { encounters } = await call('combat_recording_list');
  const breakdown = (id, metric) => call('combat_breakdown', { encounterIds: [id], metric });
  const fights = [];
  for (const { id, name, zone, outcome, startedAt, durationMs } of encounters) {
    const totals = await Promise.all(['damage', 'healing', 'taken'].map((metric) => breakdown(id, metric)));
    fights.push({ name, zone, outcome, startedAt, durationMs, totals: totals.map(({ total, rows }) => [total, rows]) });
  }
  return fights;
}

async function connected() {
  const plugin = await overlayPluginStandIn();
  await plugin.start();
  const live = await recording([{ type: 'overlayplugin', url: plugin.url }]);
  await live.untilCount('source_up', 1);
  return { plugin, live };
}

test('a real log played through the socket gives the same fight and totals as importing it', async () => {
  const log = readFileSync(corpusPath('act', 'ramuh-wipe-2020.log'), 'utf8');
  const imported = await openRecorder();
  await imported.importBytes(log);
  const expected = await fightsOf(imported);
  expect(expected).toMatchObject([{ outcome: 'wipe' }]);

  const { plugin, live } = await connected();
  for (const line of log.trim().split(/\r?\n/)) plugin.log(line);
  await eventually(async () => expect(await fightsOf(live)).toEqual(expected));
});

test("OverlayPlugin's own sample of totals is recorded with every combatant", async () => {
  const sample = corpusJson('overlayplugin', 'combat-data.json');
  const { plugin, live } = await connected();
  plugin.emit({ ...sample, type: 'CombatData', isActive: 'false' });
  await live.untilCount('combat_data', 1);
  const [{ data }] = await live.all({ types: ['combat_data'] });
  expect(data.encounter).toEqual(sample.Encounter);
  expect(data.combatants.map(({ name }) => name)).toEqual(Object.keys(sample.Combatant));
});
