import { type EventsToLoad, eventsToLoad, type Slice } from '../fight.js';
import { STATUS_FIELDS, STATUS_TYPES } from '../statuses.js';

export const METRICS = ['damage', 'healing', 'taken', 'casts', 'uptime', 'deaths', 'interrupts', 'dispels'] as const;
export type Metric = (typeof METRICS)[number];

/** The event types that each metric counts. */
export const COUNTED: Record<Metric, string[]> = {
  damage: ['damage', 'miss'],
  taken: ['damage', 'miss'],
  healing: ['heal', 'absorb'],
  casts: ['cast'],
  uptime: STATUS_TYPES,
  deaths: ['death'],
  // Afterlog 0.1.0 stored these under the names of WoW's lines, with the ability as `otherAction`.
  interrupts: ['interrupt', 'wow_spell_interrupt'],
  dispels: ['dispel', 'wow_spell_dispel', 'wow_spell_stolen'],
};

/** Whether a metric's `actor` is the one to whom things happen. */
export const isAboutVictims = (metric: Metric) => metric === 'taken' || metric === 'deaths';

/** Whether a metric counts things that happen a few times a pull, and so is asked of many pulls at once. */
export const isTally = (metric: Metric) => metric === 'deaths' || metric === 'interrupts' || metric === 'dispels';

const USE_FIELDS = 'actionId actionName statusId sequence round';
const EFFECT_FIELDS = `${USE_FIELDS} amount critical directHit unattributed`;

/** The events that a metric reads. Deaths are always among them, since `firstDeaths` can end any count. */
export function breakdownEvents(metric: Metric, slice?: Slice): EventsToLoad {
  const load = (fields: string, ...types: string[]) => eventsToLoad([...COUNTED[metric], 'death', ...types], fields);
  switch (metric) {
    case 'damage':
    case 'taken':
      return { ...load(EFFECT_FIELDS), slice };
    case 'healing':
      return { ...load(`${EFFECT_FIELDS} overheal hpBefore maxHp`), slice };
    case 'casts':
      return { ...load(`${USE_FIELDS} targetCount targetable`, 'targetable'), slice };
    // A status that is up during a slice may have been gained or lost at any time.
    case 'uptime':
      return load(`${STATUS_FIELDS} round`);
    default:
      return load(`${USE_FIELDS} statusName interruptedActionId interruptedActionName otherActionId otherActionName`);
  }
}
