import { Fight } from '../../src/combat/analysis/fight.js';
import { Splitter } from '../../src/combat/split/splitter.js';
import { kindOf } from '../../src/events/catalog.js';
import { DEFAULT_FIGHT_SETTINGS } from '../../src/pipeline/commands.js';
import { stored } from '../formats/decode-lines.js';

export const T0 = Date.UTC(2026, 2, 1, 19);

/** An event some seconds after T0. */
export const at = (seconds, type, data = {}) => ({ type, timestamp: T0 + Math.round(seconds * 1000), data });

const parties = (sourceId, targetId) => ({ sourceId, sourceName: sourceId, targetId, targetName: targetId });
export const actor = (actorId, role, more = {}) => at(-60, 'actor', { actorId, name: actorId, role, ...more });
export const hit = (seconds, source, target, amount = 100, more = {}) =>
  at(seconds, 'damage', { ...parties(source, target), actionId: '1', actionName: 'Strike', amount, ...more });
export const heal = (seconds, source, target, amount = 100, more = {}) =>
  at(seconds, 'heal', { ...parties(source, target), actionId: '2', actionName: 'Mend', amount, ...more });
export const cast = (seconds, source, actionName = 'Strike', more = {}) =>
  at(seconds, 'cast', { ...parties(source, 'Ogre'), actionId: actionName, actionName, ...more });
export const gain = (seconds, source, target, statusName, more = {}) =>
  at(seconds, 'status_gain', { ...parties(source, target), statusId: statusName, statusName, ...more });
export const loss = (...args) => ({ ...gain(...args), type: 'status_loss' });
export const death = (seconds, victim, more = {}) =>
  at(seconds, 'death', { targetId: victim, targetName: victim, ...more });
export const start = (seconds, mark, more = {}) => at(seconds, 'combat_start', { mark, ...more });
export const end = (seconds, mark, outcome, more = {}) => at(seconds, 'combat_end', { mark, outcome, ...more });

/** A zone with two players and a boss in it. */
export const SCENE = [
  at(-60, 'map_change', { to: 7, name: 'Cave', game: 'test' }),
  actor('Ann', 'player'),
  actor('Bo', 'player'),
  actor('Ogre', 'npc', { hp: 1000, maxHp: 1000 }),
];

export const recorded = (inputs, source = 'game') =>
  stored(inputs).map((input, index) => ({ id: index + 1, source, kind: kindOf(input.type), ...input }));

/** Collects what a splitter decides. `restart` replaces it with one restored from what it saved. */
export class Recording {
  fights = [];
  saved = new Map();
  splitter = new Splitter(this);

  opened(summary, copies) {
    this.fights.push({ opening: stored(summary), events: stored(copies) });
  }
  #find(id) {
    return this.fights.findLast((fight) => fight.opening.id === id);
  }
  added(id, event) {
    this.#find(id).events.push(event);
  }
  closed(summary) {
    this.#find(summary.id).summary = stored(summary);
  }
  claim(id) {
    return !this.fights.some((fight) => fight.opening.id === id);
  }
  save() {
    const keys = [];
    this.splitter.save((key, value) => {
      keys.push(key);
      if (value === undefined) this.saved.delete(key);
      else this.saved.set(key, stored(value));
    });
    return keys;
  }
  restart() {
    this.save();
    this.splitter = new Splitter(this, new Map([...this.saved].sort()));
  }
  push(inputs) {
    for (const event of recorded(inputs)) this.splitter.push(event, DEFAULT_FIGHT_SETTINGS);
    return this;
  }
}

export function split(inputs, { source, restartsAfter = () => false } = {}) {
  const recording = new Recording();
  for (const event of recorded(inputs, source)) {
    recording.splitter.push(event, DEFAULT_FIGHT_SETTINGS);
    if (restartsAfter(event.id)) recording.restart();
  }
  recording.splitter.close('end_of_input');
  return recording.fights;
}

export const summariesOf = (inputs, options) => split(inputs, options).map((fight) => fight.summary);
export const fightsOf = (inputs) => split(inputs).map(({ summary, events }) => new Fight(summary, events));
