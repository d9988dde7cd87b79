import { Random } from '../../combat/simulator/random.js';
import type { EventInput } from '../../events/event.js';

const RUNS = ['before the change', 'with the cache', 'cache bounded'];
const RUN_SECONDS = 300;
const ZONES = ['harbour', 'market', 'arena'];
const TRACE = [
  'System.InvalidOperationException: Collection was modified; enumeration operation may not execute.',
  '   at Minimap.IconCache.Trim() in IconCache.cs:line 88',
  '   at Minimap.Overlay.Draw() in Overlay.cs:line 41',
].join('\n');

/** The log and the frame times of a made-up plugin, in three marked runs up to `endAt`. The second run has a leak. */
export function* simulatePlugin(endAt: number): Iterable<EventInput> {
  const random = new Random(1);
  for (const [run, name] of RUNS.entries()) {
    const startAt = endAt - (RUNS.length - run) * RUN_SECONDS * 1000;
    yield { type: 'mark', kind: 'recorder', subject: name, timestamp: startAt, data: { name } };
    for (let second = 1; second < RUN_SECONDS; second++) {
      const timestamp = startAt + second * 1000;
      const icons = run === 1 ? 40 + 3 * second : 40;
      const zone = ZONES[Math.floor(second / 20) % ZONES.length];
      const frameMs = random.around(80 + icons / 4 + (zone === 'market' ? 30 : 0)) / 10;
      const log = (level: string, message: string, detail?: string) => ({
        type: 'log',
        timestamp,
        data: { level, logger: 'Minimap', message, detail },
      });
      yield {
        type: 'metric',
        subject: 'frame.time',
        timestamp,
        data: { value: frameMs, unit: 'ms', attributes: { zone } },
      };
      if (second % 20 === 0) yield log('information', `Entered ${zone} after ${random.around(900)} ms`);
      if (random.chance(0.3)) yield log('debug', `Drew ${random.around(icons)} icons`);
      if (frameMs > 30 && random.chance(0.3)) yield log('warning', `Slow frame: ${frameMs} ms`);
      if (icons > 700 && random.chance(0.1)) yield log('error', `Cannot trim the cache of ${icons} icons`, TRACE);
    }
  }
}
