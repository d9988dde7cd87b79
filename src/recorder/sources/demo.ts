import { simulateRaid } from '../../combat/simulator/raid.js';
import { simulateSeason } from '../../combat/simulator/season.js';
import { pause } from '../../common/async.js';
import { DAY_MS } from '../../common/limits.js';
import type { Recorder } from '../recorder.js';
import { importDemoCapture } from './demo-capture.js';
import { simulatePlugin } from './demo-plugin.js';

const SOURCE = 'simulated-raid';
const SEASON = { weeks: 2, pulls: 48, pullMs: 75_000 };
const RAID_HOUR = 20;

/**
 * Plays a simulated raid through the recorder. Resolves once a short season and today's first pulls are stored. Later
 * pulls follow in real time until the signal aborts, which resolves `playing`.
 */
export async function startDemo(recorder: Recorder, signal: AbortSignal): Promise<{ playing: Promise<void> }> {
  await importDemoCapture(recorder);
  const startAt = new Date(Date.now() - SEASON.weeks * 7 * DAY_MS).setHours(RAID_HOUR, 0, 0, 0);
  const season = [...simulateSeason({ ...SEASON, startAt })].flatMap(({ events }) => events);
  await recorder.push(season, { source: SOURCE });

  await recorder.push([...simulatePlugin(Date.now())], { source: 'simulated-plugin' });

  const historyMs = [...simulateRaid({ startAt: 0 })].at(-1)?.timestamp ?? 0;
  const events = simulateRaid({ startAt: Date.now() - historyMs, pulls: Infinity, showcase: true });
  let next = events.next();

  async function pushWhatIsDue(): Promise<number> {
    const due = [];
    for (; !next.done && next.value.timestamp <= Date.now(); next = events.next()) due.push(next.value);
    await recorder.push(due, { source: SOURCE });
    return next.done ? Infinity : next.value.timestamp;
  }

  async function play(firstAt: number): Promise<void> {
    for (let nextAt = firstAt; ; nextAt = await pushWhatIsDue()) {
      await pause(Math.max(1, nextAt - Date.now()), signal);
      if (signal.aborted) return;
    }
  }

  return { playing: play(await pushWhatIsDue()) };
}
