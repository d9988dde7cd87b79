// The entries of damage done, damage taken and healing.
import type { RecordedEvent } from '../../../events/event.js';
import { FFXIV_LIMIT_BREAKS } from '../../../events/games/special-actions.js';
import { amountOf, dataOf, numeric, targetOf, text } from '../../fields.js';
import type { Fight } from '../fight.js';
import type { Actor } from '../roster.js';
import { creditTo, type Entry, type EntryQuery, entryOf, eventsWithin } from './entry.js';
import { shareTicks, type TickShare } from './ticks/tick-shares.js';

/** The whole party fills the gauge, so whoever spends it is not credited. ACT does the same. */
export const LIMIT_BREAK: Actor = {
  id: 'limit-break',
  name: 'Limit Break',
  role: 'player',
  enemy: false,
  hostile: false,
  local: false,
  tookPart: true,
};

/** Version 0.1 stored damage that was redirected to an ally under the name of WoW's line. */
export const HIT_TYPES = ['damage', 'miss', 'wow_damage_split'];

function isLimitBreak({ fight, data, source }: Entry): boolean {
  if (data.limitBreak === true) return true;
  return fight.summary.game === 'ffxiv' && source?.role === 'player' && FFXIV_LIMIT_BREAKS.has(`${data.actionId}`);
}

function effectEntry(fight: Fight, event: RecordedEvent, { metric, mergePets }: EntryQuery): Entry {
  const entry = entryOf(fight, event, mergePets);
  const { data, source, target } = entry;
  entry.amount = event.type === 'miss' ? 0 : amountOf(data);
  if (event.type === 'absorb') entry.figure = 'absorbed';
  if (metric === 'damage' && (data.redirected === true || (source && target && fight.roster.areAllies(source, target))))
    entry.figure = 'friendlyFire';
  else if (metric !== 'taken' && isLimitBreak(entry)) entry.source = LIMIT_BREAK;
  return entry;
}

function shareEntries(tick: Entry, shares: TickShare[], mergePets: boolean): Entry[] {
  return shares.flatMap(({ sourceId, status, amount }): Entry[] => {
    const credit = creditTo(tick.fight.roster.get(sourceId), mergePets);
    return credit.source ? [{ ...tick, ...credit, amount, figure: 'estimatedTicks', ability: status, tick }] : [];
  });
}

/** Version 0.1 stored no amount with a hit that shields took whole. The `absorb` events just before it have that. */
export function lacksAbsorbedAmount({ type, data }: RecordedEvent): boolean {
  return type === 'miss' && data?.reason === 'absorb' && data.absorbed === undefined;
}

/** Gives the amount that shields took of each hit, if it is shown the events in order. */
function absorbedReader(): (event: RecordedEvent) => number {
  const pending = new Map<string, number>();
  return (event) => {
    const data = dataOf(event);
    if (event.type === 'absorb') {
      const pair = `${text(data.attackerId)} ${targetOf(data)}`;
      pending.set(pair, (pending.get(pair) ?? 0) + amountOf(data));
      return 0;
    }
    const stated = numeric(data.absorbed) ?? 0;
    if (pending.size === 0) return stated;
    const pair = `${text(data.sourceId)} ${targetOf(data)}`;
    const waiting = pending.get(pair) ?? 0;
    const absorbed = lacksAbsorbedAmount(event) ? Math.max(0, waiting) : stated;
    pending.set(pair, waiting - absorbed);
    return absorbed;
  };
}

export function damageEntries(fight: Fight, query: EntryQuery): Entry[] {
  const shares = query.metric === 'damage' ? shareTicks(fight, 'damage') : undefined;
  const absorbedOf = absorbedReader();
  const entries: Entry[] = [];
  for (const event of eventsWithin(fight, query, [...HIT_TYPES, 'absorb'])) {
    const absorbed = absorbedOf(event);
    if (event.type === 'absorb') continue;
    const entry = effectEntry(fight, event, query);
    entries.push(entry);
    if (absorbed > 0 && entry.figure === 'total') entries.push({ ...entry, amount: absorbed, figure: 'absorbed' });
    const ownShares = shares?.get(event);
    if (ownShares) entries.push(...shareEntries(entry, ownShares, query.mergePets));
  }
  return entries;
}

export function healingEntries(fight: Fight, query: EntryQuery): Entry[] {
  const shares = shareTicks(fight, 'heal');
  const entries: Entry[] = [];
  for (const event of eventsWithin(fight, query, ['heal', 'absorb'])) {
    const entry = effectEntry(fight, event, query);
    entries.push(entry);
    const ownShares = shares.get(event);
    if (ownShares) entries.push(...shareEntries(entry, ownShares, query.mergePets));
  }
  return entries;
}
