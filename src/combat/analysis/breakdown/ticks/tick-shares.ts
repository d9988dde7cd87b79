// FFXIV sums all DoTs, or all HoTs, on a target into one tick every three seconds. This shares each tick out among
// the statuses that were on the target.
import { concatenate, getOrCreate, groupBy, sumOf } from '../../../../common/collections.js';
import type { RecordedEvent } from '../../../../events/event.js';
import { amountOf, dataOf, numeric, sourceOf, targetOf, text } from '../../../fields.js';
import type { Fight } from '../../fight.js';
import { type Actor, rootOwnerOf } from '../../roster.js';
import { Statuses, type StatusSpan } from '../../statuses.js';
import { potenciesFor } from './potencies.js';
import { strengthMeter } from './strengths.js';
import { fitTickSizes } from './tick-sizes.js';

const TICK_MS = 3000;
/** The fit's work grows with the square of this. A full alliance has about 50. */
const MAX_CANDIDATES = 128;
/** An unknown status is taken not to tick if ticks came less than this often while it was up, against the best. */
const LEAST_REGULARITY = 0.6;
/** A status that is given for longer, such as a meal, is taken not to tick. */
const LONGEST_TICKING_MS = 600_000;

export interface TickShare {
  sourceId: string | undefined;
  status: { id: string; name?: string } | undefined;
  amount: number;
}

interface Tick {
  event: RecordedEvent;
  atMs: number;
  amount: number;
}

/** Each target's ticks, in order of time. */
type TicksByTarget = Map<string | undefined, Tick[]>;

/** One status from one caster, on any target. */
interface Effect {
  statusId: string;
  caster: Actor | undefined;
  spans: StatusSpan[];
}

/** A summed tick, or the tick of a ground effect, for which old logs name the status but no source. */
export function isOwnerlessTick({ type, data }: RecordedEvent): boolean {
  if ((type !== 'damage' && type !== 'heal') || !data) return false;
  return data.unattributed === true || (data.statusId !== undefined && sourceOf(data) === undefined);
}

const bearerOf = (span: StatusSpan) => targetOf(dataOf(span.event));

/** A DoT comes from a foe. A HoT never passes between players and enemies. */
function couldCause({ roster }: Fight, type: string, sourceId: string | undefined, targetId: string | undefined) {
  const [source, target] = [roster.get(sourceId), roster.get(targetId)];
  if (!source || !target) return true;
  return type === 'heal' ? source.enemy === target.enemy : !roster.areAllies(source, target);
}

function firstIndexAfter(ticks: Tick[], atMs: number): number {
  let [low, high] = [0, ticks.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ticks[middle]?.atMs ?? 0) > atMs) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The ticks on a status's bearer while it lasted, or within `slackMs` of that. */
function ticksDuring(span: StatusSpan, byTarget: TicksByTarget, slackMs = 0): Tick[] {
  const ticks = byTarget.get(bearerOf(span)) ?? [];
  return ticks.slice(firstIndexAfter(ticks, span.fromMs - slackMs), firstIndexAfter(ticks, span.toMs + slackMs));
}

/** The effects that may tick: the known DoTs and HoTs, and any other status that ticks keep coming with. */
function candidateEffects(fight: Fight, spans: StatusSpan[], ticks: Tick[], byTarget: TicksByTarget): Effect[] {
  const known = potenciesFor(fight.summary).ticks;
  const [firstMs, lastMs] = [(ticks[0]?.atMs ?? 0) - TICK_MS, ticks.at(-1)?.atMs ?? 0];
  const casterOf = (span: StatusSpan) => {
    const source = fight.roster.get(span.sourceId);
    return source && rootOwnerOf(source);
  };
  const effects = [...groupBy(spans, (span) => `${span.statusId} ${casterOf(span)?.id}`).values()].flatMap((own) => {
    const [first] = own;
    const seen = sumOf(own, (span) => ticksDuring(span, byTarget).length);
    if (!first || seen === 0 || known.get(first.statusId) === 0) return [];
    if (own.some((span) => (numeric(dataOf(span.event).durationMs) ?? 0) > LONGEST_TICKING_MS)) return [];
    const upMs = sumOf(own, (span) => Math.max(0, Math.min(span.toMs, lastMs) - Math.max(span.fromMs, firstMs)));
    const regularity = Math.min(1, (seen * TICK_MS) / upMs);
    return [{ statusId: first.statusId, caster: casterOf(first), spans: own, seen, regularity }];
  });
  const best = effects.reduce((most, { regularity }) => Math.max(most, regularity), 0);
  return effects
    .filter(({ statusId, regularity }) => known.has(statusId) || regularity >= LEAST_REGULARITY * best)
    .sort((a, b) => Number(known.has(b.statusId)) - Number(known.has(a.statusId)) || b.seen - a.seen)
    .slice(0, MAX_CANDIDATES);
}

/** For each tick, a span of each effect that was on its target, by the effect's index. */
function spansAtTicks(effects: Effect[], byTarget: TicksByTarget, slackMs: number) {
  const found = new Map<Tick, Map<number, StatusSpan>>();
  for (const [index, { spans }] of effects.entries()) {
    for (const span of spans) {
      for (const tick of ticksDuring(span, byTarget, slackMs))
        getOrCreate(found, tick, () => new Map()).set(index, span);
    }
  }
  return found;
}

const shareOf = ({ sourceId, statusId, name }: StatusSpan, amount: number): TickShare => ({
  sourceId,
  status: { id: statusId, name },
  amount,
});

/** Whole shares in proportion to the sizes, which add up to the amount. None if no size is above 0. */
function divide(amount: number, spans: Map<number, StatusSpan> | undefined, sizes: number[]): TickShare[] {
  const parts = [...(spans ?? [])]
    .map(([index, span]) => ({ span, size: sizes[index] ?? 0 }))
    .filter(({ size }) => size);
  let [amountLeft, sizeLeft] = [amount, sumOf(parts, ({ size }) => size)];
  return parts.map(({ span, size }, index) => {
    const share = index === parts.length - 1 ? amountLeft : Math.round((amountLeft * size) / sizeLeft);
    [amountLeft, sizeLeft] = [amountLeft - share, sizeLeft - size];
    return shareOf(span, share);
  });
}

/** Shares out the summed ticks on one side's actors, given the statuses that could have caused them. */
function shareSummedTicks(
  fight: Fight,
  type: string,
  ticks: Tick[],
  spans: StatusSpan[],
): [RecordedEvent, TickShare[]][] {
  const byTarget = groupBy(ticks, ({ event }) => targetOf(dataOf(event)));
  const effects = candidateEffects(fight, spans, ticks, byTarget);
  const potencies = potenciesFor(fight.summary);
  const strengthAt = type === 'damage' ? strengthMeter(fight, potencies.references) : undefined;
  const candidates = effects.map(({ statusId, caster, spans }) => ({
    caster,
    potency: potencies.ticks.get(statusId),
    strength:
      caster &&
      strengthAt?.(
        caster.id,
        spans.map((span) => span.fromMs),
      ),
  }));
  const during = spansAtTicks(effects, byTarget, 0);
  const observed = ticks.map((tick) => ({ amount: tick.amount, active: [...(during.get(tick)?.keys() ?? [])] }));
  // Most of what is put on an enemy ticks, while an ally bears many buffs for each HoT.
  const sizes = fitTickSizes(candidates, observed, type === 'damage' || !candidates.some(({ potency }) => potency));
  // A status's line can come just after its first tick, or its end just before its last.
  const around = spansAtTicks(effects, byTarget, TICK_MS);
  return ticks.map((tick) => {
    const { event, amount } = tick;
    const attempts = [during, around].map((found) => divide(amount, found.get(tick), sizes));
    // With no status to go by, the source that the line names had at least a part in it.
    const [sourceId, targetId] = [sourceOf(dataOf(event)), targetOf(dataOf(event))];
    const named = couldCause(fight, type, sourceId, targetId) ? [{ sourceId, status: undefined, amount }] : [];
    return [event, attempts.find((shares) => shares.length > 0) ?? named];
  });
}

/** A ground effect's status is on its target or else on its caster. */
function shareGroundTick({ event, atMs, amount }: Tick, spans: StatusSpan[]): TickShare[] {
  const near = spans.filter((span) => span.fromMs - TICK_MS <= atMs && atMs <= span.toMs + TICK_MS);
  const span = near.findLast((span) => bearerOf(span) === targetOf(dataOf(event))) ?? near.at(-1);
  return span ? [shareOf(span, amount)] : [];
}

/** The shares of a fight's ownerless `damage` or `heal` ticks. Needs the fight's status events. */
export function shareTicks(fight: Fight, type: 'damage' | 'heal'): Map<RecordedEvent, TickShare[]> {
  const ticks = fight.events
    .filter((event) => event.type === type && isOwnerlessTick(event))
    .map((event) => ({ event, atMs: fight.elapsedMs(event), amount: amountOf(dataOf(event)) }))
    .sort((a, b) => a.atMs - b.atMs);
  if (ticks.length === 0) return new Map();
  const spans = concatenate(new Statuses(fight).spans.values());
  const byStatus = groupBy(spans, (span): string | undefined => span.statusId);
  const groundIdOf = ({ event }: Tick) => (dataOf(event).unattributed ? undefined : text(dataOf(event).statusId));
  const groundIds = new Set(ticks.map(groundIdOf));
  const isEnemy = (id: string | undefined) => fight.roster.get(id)?.enemy === true;
  const couldTick = (span: StatusSpan) =>
    !groundIds.has(span.statusId) && couldCause(fight, type, span.sourceId, bearerOf(span));

  const ground = ticks.filter((tick) => groundIdOf(tick) !== undefined);
  const summed = ticks.filter((tick) => groundIdOf(tick) === undefined);
  const bySide = [...groupBy(summed, ({ event }) => isEnemy(targetOf(dataOf(event))))];
  return new Map([
    ...ground.map((tick) => [tick.event, shareGroundTick(tick, byStatus.get(groundIdOf(tick)) ?? [])] as const),
    ...bySide.flatMap(([onEnemies, own]) => {
      const borne = spans.filter((span) => isEnemy(bearerOf(span)) === onEnemies && couldTick(span));
      return shareSummedTicks(fight, type, own, borne);
    }),
  ]);
}
