import { simulateRaid } from '../../combat/simulator/raid.js';
import { pause } from '../../common/async.js';
import type { Recorder } from '../recorder.js';

const SOURCE = 'simulated-raid';

/**
 * Plays a simulated raid through the recorder. Resolves once the first pulls, dated in the past, are stored. Later
 * pulls follow in real time until the signal aborts, which resolves `playing`.
 */
export async function startDemo(recorder: Recorder, signal: AbortSignal): Promise<{ playing: Promise<void> }> {
  const historyMs = [...simulateRaid({ startAt: 0 })].at(-1)?.timestamp ?? 0;
  const events = simulateRaid({ startAt: Date.now() - historyMs, pulls: Infinity });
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
