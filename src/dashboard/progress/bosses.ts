import type { Progress } from '../../report/gather.js';
import { percent } from '../format.js';
import type { Params } from '../route.js';

export type Pull = NonNullable<Progress['pullList']>[number];

export const REFRESH_MS = 5000;

/** FFXIV has a zone for each difficulty, so a boss's name is not enough. */
export const addressOf = ({ name, difficulty, zone }: Progress): Params => ({ boss: name, difficulty, zone });

export const keyOf = (boss: Progress) => JSON.stringify(addressOf(boss));

/** The boss that fits the address best. A parameter that is left out matches any. */
export function findBoss(bosses: Progress[], params: URLSearchParams): Progress | undefined {
  const fits = (boss: Progress, isLoose: boolean) =>
    Object.entries(addressOf(boss)).every(
      ([name, value]) => (isLoose && !params.has(name)) || String(value ?? '') === (params.get(name) ?? ''),
    );
  return bosses.find((boss) => fits(boss, false)) ?? bosses.find((boss) => fits(boss, true));
}

/** `boss` is given where the pull reached a later boss of the encounter. */
export const describeHp = (hpPercent?: number, boss?: string) =>
  `${boss && hpPercent !== undefined ? `${boss} at ` : ''}${percent(hpPercent)}`;

export const describeCast = (cast: Pull['lastCast']) => cast && `${cast.name} #${cast.ordinal}`;

/** The filter that takes in these pulls, which are oldest first. */
export const spanOf = (pulls: Pull[]) => ({
  since: Math.floor(pulls[0]?.startedAt ?? 0),
  before: Math.ceil(pulls.at(-1)?.startedAt ?? 0),
});
