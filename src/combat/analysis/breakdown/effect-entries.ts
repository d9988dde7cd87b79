// The entries of damage done, damage taken and healing.
import { groupBy } from '../../../common/collections.js';
import type { RecordedEvent } from '../../../events/event.js';
import { FFXIV_LIMIT_BREAKS } from '../../../events/games/special-actions.js';
import { amountOf, dataOf, numeric, sourceOf, targetOf, text } from '../../fields.js';
import type { Fight, Slice } from '../fight.js';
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

/** Version 0.1 stored no amount with a hit that shields took whole, so its `absorb` events are counted instead. */
export function lacksAbsorbedAmount({ type, data }: RecordedEvent): boolean {
  return type === 'miss' && data?.reason === 'absorb' && data.absorbed === undefined;
}

/** What each `absorb` event took, of the attacker's hit on that target that is nearest in time. */
function absorbedByShields(absorbs: RecordedEvent[], hits: Entry[]): Entry[] {
  const byPair = groupBy(hits, ({ data }) => `${sourceOf(data)} ${targetOf(data)}`);
  const reached = new Map<Entry[], number>();
  return absorbs.flatMap((absorb): Entry[] => {
    const data = dataOf(absorb);
    const own = byPair.get(`${text(data.attackerId)} ${targetOf(data)}`) ?? [];
    const distanceMs = (hit?: Entry) => (hit ? Math.abs(hit.fromMs - hit.fight.elapsedMs(absorb)) : Infinity);
    let index = reached.get(own) ?? 0;
    while (own[index + 1] && distanceMs(own[index + 1]) <= distanceMs(own[index])) index++;
    reached.set(own, index);
    const hit = own[index];
    return hit?.figure === 'total' ? [{ ...hit, amount: amountOf(data), figure: 'absorbed' }] : [];
  });
}

function absorbedEntries(fight: Fight, slice: Slice, hits: Entry[]): Entry[] {
  if (fight.events.some(lacksAbsorbedAmount)) return absorbedByShields(eventsWithin(fight, slice, ['absorb']), hits);
  return hits
    .filter(({ data, figure }) => figure === 'total' && numeric(data.absorbed))
    .map((hit) => ({ ...hit, amount: numeric(hit.data.absorbed) ?? 0, figure: 'absorbed' }));
}

/** An entry for each event, followed by its shares if it is a tick. */
function effectEntries(fight: Fight, query: EntryQuery, types: string[], shares?: Map<RecordedEvent, TickShare[]>) {
  const entries: Entry[] = [];
  for (const event of eventsWithin(fight, query, types)) {
    const entry = effectEntry(fight, event, query);
    entries.push(entry);
    const ownShares = shares?.get(event);
    if (ownShares) entries.push(...shareEntries(entry, ownShares, query.mergePets));
  }
  return entries;
}

export function damageEntries(fight: Fight, query: EntryQuery): Entry[] {
  const shares = query.metric === 'damage' ? shareTicks(fight, 'damage') : undefined;
  const hits = effectEntries(fight, query, HIT_TYPES, shares);
  const absorbed = absorbedEntries(fight, query, hits);
  // Rows by cast are formed in order of time.
  return absorbed.length === 0 ? hits : hits.concat(absorbed).sort((a, b) => a.fromMs - b.fromMs);
}

export const healingEntries = (fight: Fight, query: EntryQuery) =>
  effectEntries(fight, query, ['heal', 'absorb'], shareTicks(fight, 'heal'));
