export const METRICS = ['damage', 'healing', 'taken', 'casts', 'uptime', 'deaths', 'interrupts', 'dispels'] as const;
export type Metric = (typeof METRICS)[number];

/** The neutral type, then the WoW lines that are all that a fight stored by version 0.1 has. */
export const COUNTER_TYPES = {
  interrupts: ['interrupt', 'wow_spell_interrupt'],
  dispels: ['dispel', 'wow_spell_dispel', 'wow_spell_stolen'],
};

/** Whether a metric's `actor` is the one to whom things happen. */
export const isAboutVictims = (metric: Metric) => metric === 'taken' || metric === 'deaths';

/** Whether a metric counts things that happen a few times a pull, and so is asked of many pulls at once. */
export const isTally = (metric: Metric) => metric === 'deaths' || metric === 'interrupts' || metric === 'dispels';
