import { readFileSync } from 'node:fs';
import { openRecorder } from '../../support/harness.js';

/** The lines of a made-up log in `cases`. */
export const caseLines = (name) =>
  readFileSync(new URL(`cases/${name}.log`, import.meta.url), 'utf8')
    .split(/\r?\n/)
    .filter(Boolean);

/** A recorder that has imported the lines, with its fights oldest first. */
export async function importLines(lines, options = {}) {
  const recorder = await openRecorder();
  const result = await recorder.importBytes(`${lines.join('\n')}\n`, options);
  const fights = (await recorder.call('combat_recording_list')).encounters.reverse();
  return { ...recorder, result, fights };
}
