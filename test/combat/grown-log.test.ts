import { expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';
import { fightsAndTotals, logOf, NIGHT } from './act-night.js';
import { hit, Recording, SCENE, start } from './split.js';

it('gives the same fights whether a log is imported once, or again and again as it grows', async () => {
  const whole = await openRecorder();
  await whole.importBytes(logOf(NIGHT));
  const growing = await openRecorder();
  const reported = [];
  // In the first pull twice, before the death that trails its wipe, and in the second pull.
  for (const lines of [30, 70, NIGHT.findIndex((line) => line.startsWith('33|')) + 1, 150, NIGHT.length]) {
    reported.push((await growing.importBytes(logOf(NIGHT.slice(0, lines)))).encounters);
  }
  expect(await fightsAndTotals(growing.call)).toEqual(await fightsAndTotals(whole.call));
  const [kill, wipe] = (await growing.call('combat_recording_list')).encounters.map(({ id }) => id);
  expect(reported).toEqual([[wipe], [wipe], [wipe], [wipe, kill], [kill]]);
});

it.each([
  ['carries on with what follows closely', 20, [20_000]],
  ['stays as it ended if the log goes on much later', 5000, [10_000, 0]],
  ['stays as it ended if the log goes back in time', -30, [10_000, 0]],
])('a fight in which the input ended, after a restart, %s', (_, seconds, durationsMs) => {
  const recording = new Recording().push([...SCENE, start(0, 'encounter'), hit(10, 'Ann', 'Ogre')]);
  recording.splitter.close('end_of_input');
  recording.restart();
  expect(recording.splitter.isFighting).toBe(false);
  recording.push([hit(seconds, 'Ann', 'Ogre')]).splitter.close('end_of_input');
  expect(recording.fights.map(({ summary }) => summary.durationMs)).toEqual(durationsMs);
});
