import type { RecordedEvent } from '../../../events/event.js';
import { amountOf, dataOf, hpAfterHit, numeric, sourceOf, text } from '../../fields.js';
import type { Fight } from '../fight.js';
import type { Recap } from './recap.js';

/** A hit older than this did not cause a death. FFXIV lands a hit up to 3 s late, and reports the death 2 s after that. */
export const BLOW_MS = 8000;

export interface KillingBlow {
  blow?: RecordedEvent;
  certain: boolean;
}

/** The reading that first shows no HP. */
function fatalReading(life: RecordedEvent[]): RecordedEvent | undefined {
  const lastAlive = life.findLastIndex((event) => event.type === 'hp' && dataOf(event).hp !== 0);
  return life.slice(lastAlive + 1).find((event) => event.type === 'hp');
}

export function asInstantKill(event: RecordedEvent): RecordedEvent {
  return { ...event, type: 'damage', data: { ...event.data, amount: 0, instantKill: true } };
}

/**
 * FFXIV has effects that kill without damage, and renumbers them between patches. Whatever the effect, the reading of no
 * HP names the action that caused it. If that action has no hit, this adds one.
 */
export function withUnknownKill(
  life: RecordedEvent[],
  actions: RecordedEvent[],
  death: RecordedEvent,
): RecordedEvent[] {
  const sequence = text(dataOf(fatalReading(life)).sequence);
  const isFatal = (event: RecordedEvent) => text(dataOf(event).sequence) === sequence;
  if (sequence === undefined || life.some((event) => event.type === 'damage' && isFatal(event))) return life;
  const killerId = sourceOf(dataOf(death));
  const action = actions.findLast((use) => use.id < death.id && isFatal(use) && sourceOf(dataOf(use)) === killerId);
  return action ? [...life, asInstantKill(action)].sort((a, b) => a.id - b.id) : life;
}

/**
 * The last hit is often not the one that killed: FFXIV announces hits that never land, and goes on hitting the body
 * until it reports the death. `certain` is true if an HP reading or an overkill proves which hit it was.
 */
export function findKillingBlow(history: RecordedEvent[], death: RecordedEvent): KillingBlow {
  const recent = history.filter((event) => event.timestamp >= death.timestamp - BLOW_MS);
  const hits = recent.filter((event) => event.type === 'damage');
  const sequence = text(dataOf(fatalReading(recent)).sequence);
  const proven =
    hits.findLast((hit) => sequence !== undefined && text(dataOf(hit).sequence) === sequence) ??
    hits.findLast((hit) => (numeric(dataOf(hit).overkill) ?? 0) > 0) ??
    hits.findLast((hit) => dataOf(hit).hpAfter === 0) ??
    hits.findLast((hit) => dataOf(hit).instantKill === true);
  if (proven) return { blow: proven, certain: true };

  const harmful = hits.filter((hit) => amountOf(dataOf(hit)) > 0 && dataOf(hit).hpBefore !== 0);
  const killerId = sourceOf(dataOf(death));
  const byKiller = harmful.filter((hit) => killerId !== undefined && sourceOf(dataOf(hit)) === killerId);
  const isLethal = (hit: RecordedEvent) => hpAfterHit(dataOf(hit)) === 0;
  const blow = byKiller.findLast(isLethal) ?? harmful.findLast(isLethal) ?? byKiller.at(-1) ?? harmful.at(-1);
  return { blow, certain: false };
}

/** What is known of a death that no hit accounts for: how much HP vanished, and when. */
function unexplained(fight: Fight, life: RecordedEvent[]) {
  const readings = life.filter((event) => event.type === 'hp');
  const lastAlive = readings.findLastIndex((event) => (numeric(dataOf(event).hp) ?? 0) > 0);
  const [alive, dead] = [readings[lastAlive], readings[lastAlive + 1]];
  const loss = alive && dead ? `the last ${dataOf(alive).hp} HP, gone at ${fight.elapsedMs(dead)} ms` : 'the last HP';
  return { noLethalHit: true, note: `No recorded hit took ${loss}, as happens with a fall or a deadly wall.` };
}

interface Cause {
  noLethalHit?: boolean;
  note?: string;
  killingBlow?: ReturnType<Recap['describeBlow']> & { lethal?: false; inferred?: true };
  overkill?: number;
}

export function describeCause(
  fight: Fight,
  recap: Recap,
  life: RecordedEvent[],
  { blow, certain }: KillingBlow,
): Cause {
  if (!blow) return unexplained(fight, life);
  const described = recap.describeBlow(blow);
  // The victim survived this hit, though it may have knocked them off the edge.
  if (!certain && (described.hpAfter ?? 0) > 0) {
    const harmless = { overkill: undefined, overkillEstimated: undefined, lateStatuses: undefined };
    return { ...unexplained(fight, life), killingBlow: { lethal: false, ...described, ...harmless } };
  }
  return { killingBlow: { ...described, inferred: !certain || undefined }, overkill: described.overkill };
}
