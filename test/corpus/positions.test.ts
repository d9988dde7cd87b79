import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { act } from '../../src/formats/act/act.js';
import { wow } from '../../src/formats/wow/wow.js';
import { decodeLines } from '../formats/decode-lines.js';
import { corpusPath } from '../support/corpus.js';
import { openRecorder } from '../support/harness.js';

async function archiveBytes(events) {
  const { recorder, importBytes } = await openRecorder();
  await importBytes(events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  await recorder.upkeep.settle();
  return recorder.forOwner.encounters.list()[0].bytes;
}

const withoutPosition = ({ data: { x, y, sourceX, sourceY, ...data }, ...event }) => ({ ...event, data });

it.each(['act/ramuh-wipe-2020.log', 'wow/classic-raid-kill.txt', 'wow/retail-arena-korean.txt'])(
  'keeps the positions of %s in under five bytes each',
  async (file) => {
    const lines = readFileSync(corpusPath(file), 'utf8').split(/\r?\n/).filter(Boolean);
    const events = decodeLines(file.startsWith('act') ? act : wow, lines);
    const isPlaced = ({ kind, data }) => kind === 'combat' && (data.x ?? data.sourceX) !== undefined;
    const count = events.filter(isPlaced).length;
    const bytes = await archiveBytes(events);
    const bytesWithout = await archiveBytes(events.map((event) => (isPlaced(event) ? withoutPosition(event) : event)));
    console.log(`${file}: ${count} positions; ${bytes} bytes with them, ${bytesWithout} without`);
    expect(bytes).toBeGreaterThan(bytesWithout);
    expect((bytes - bytesWithout) / count).toBeLessThan(5);
  },
);
