// One source may mix clocks, as when it merges the logs of machines in two time zones. Each clock then has its own fight.
import { type FightState, type SplitSettings, timeoutMs } from './fight-state.js';

/** How far ahead of a fight's latest event a time may be and still come from the same clock. */
const reachMs = (fight: FightState, settings: SplitSettings) => Math.max(timeoutMs(fight, settings), settings.idleMs);

export function isOnClockOf(fight: FightState, timestamp: number, settings: SplitSettings): boolean {
  return timestamp >= fight.startedAt - settings.idleMs && timestamp < fight.latestAt + reachMs(fight, settings);
}

/**
 * Whether another clock has run for as long as the fight can be idle, with no event of the fight in between. A time far
 * beyond that comes from a third clock, and shows nothing.
 */
export function isOutlasted(fight: FightState, timestamp: number, settings: SplitSettings): boolean {
  const elapsedMs = timestamp - (fight.otherClockAt ?? timestamp);
  return Math.floor(elapsedMs / reachMs(fight, settings)) === 1;
}
