// Which events a breakdown reads. What few fights need is read in a second step, once the first shows the need.
import { recapEvents } from '../deaths/deaths.js';
import { type EventsToLoad, eventsToLoad, type Fight, type Slice } from '../fight.js';
import { STATUS_FIELDS, STATUS_TYPES } from '../statuses.js';
import { countedDeaths, untilDeaths } from './death-entries.js';
import { HIT_TYPES, lacksAbsorbedAmount } from './effect-entries.js';
import type { EntryQuery } from './entry.js';
import { COUNTER_TYPES, type Metric } from './metrics.js';
import { isOwnerlessTick } from './ticks/tick-shares.js';

const USE_FIELDS = 'actionId actionName statusId sequence round';
const EFFECT_FIELDS = `${USE_FIELDS} amount critical directHit unattributed limitBreak`;

/** Deaths are always among them, since `firstDeaths` can end any count. */
export function breakdownEvents(metric: Metric, slice?: Slice): EventsToLoad {
  const load = (types: string[], fields: string) => eventsToLoad([...types, 'death'], fields);
  switch (metric) {
    case 'damage':
    case 'taken':
      return { ...load(HIT_TYPES, `${EFFECT_FIELDS} absorbed reason redirected`), slice };
    case 'healing':
      return { ...load(['heal', 'absorb'], `${EFFECT_FIELDS} overheal hpBefore maxHp`), slice };
    case 'casts':
      return { ...load(['cast', 'targetable'], `${USE_FIELDS} autoAttack targetCount targetable`), slice };
    // A status that is up during a slice may have been gained or lost at any time.
    case 'uptime':
      return load(STATUS_TYPES, `${STATUS_FIELDS} round`);
    case 'deaths':
      return load([], 'round');
    case 'interrupts':
    case 'dispels':
      return load(COUNTER_TYPES[metric], `${USE_FIELDS} statusName otherActionId otherActionName`);
  }
}

/** What else a fight needs, given its `breakdownEvents`. */
export function furtherEvents(fight: Fight, query: EntryQuery): EventsToLoad | undefined {
  const { metric } = query;
  if (metric === 'deaths') {
    const deaths = countedDeaths(untilDeaths(fight, query.firstDeaths), query);
    return deaths.length > 0 ? recapEvents(deaths, 0) : undefined;
  }
  if ((metric === 'damage' || metric === 'healing') && fight.events.some(isOwnerlessTick))
    return { ...eventsToLoad([], STATUS_FIELDS), types: STATUS_TYPES };
  if (fight.events.some(lacksAbsorbedAmount)) return { ...eventsToLoad([], 'amount attackerId'), types: ['absorb'] };
  return undefined;
}
