import { setTimeout } from 'node:timers/promises';
import { simulateRaid } from '../../combat/simulator/raid.js';
import type { Recorder } from '../recorder.js';

const SOURCE = 'simulated-raid';

/**
 * Plays a simulated raid through the recorder. Its first pulls lie in the past and are stored by the time that this
 * resolves; the later ones follow in real time, until `playing` ends on the signal.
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
      await setTimeout(Math.max(1, nextAt - Date.now()), undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
    }
  }

  return { playing: play(await pushWhatIsDue()) };
}
