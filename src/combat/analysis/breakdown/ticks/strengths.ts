// How hard each player hits. A DoT keeps the strength, buffs included, that its caster had when it was applied.
import { groupBy, meanOf } from '../../../../common/collections.js';
import type { RecordedEvent } from '../../../../events/event.js';
import { amountOf, dataOf, sourceOf, text } from '../../../fields.js';
import type { Fight } from '../../fight.js';

/** A crit's bonus grows with gear, from 1.4 to about 1.65. */
const CRIT_FACTOR = 1.55;
const DIRECT_HIT_FACTOR = 1.25;
/** Buffs are taken to stay the same for this long. */
const PERIOD_MS = 5000;
const ROUNDS = 5;

/** An actor's mean damage for a point of potency at some moments. Undefined if it used no action of known potency. */
type StrengthAt = (actorId: string, timesMs: number[]) => number | undefined;

interface Hit {
  actionId: string | undefined;
  period: number;
  luck: number;
  /** Without its luck. */
  amount: number;
}

const periodOf = (atMs: number) => Math.floor(atMs / PERIOD_MS);

function hitOf(fight: Fight, event: RecordedEvent): Hit {
  const data = dataOf(event);
  const luck = (data.critical === true ? CRIT_FACTOR : 1) * (data.directHit === true ? DIRECT_HIT_FACTOR : 1);
  return {
    actionId: text(data.actionId),
    period: periodOf(fight.elapsedMs(event)),
    luck,
    amount: amountOf(data) / luck,
  };
}

/** A hit is its action's size times its period's buffs. Each is worked out from the other in turn. Gives the buffs. */
function buffsByPeriod(hits: Hit[]): Map<unknown, number> {
  const meansBy = (key: 'actionId' | 'period', divisorOf: (hit: Hit) => number | undefined) =>
    new Map<unknown, number>(
      [...groupBy(hits, (hit) => hit[key])].map(([value, same]) => [
        value,
        meanOf(same.map((hit) => hit.amount / (divisorOf(hit) ?? 1))) ?? 1,
      ]),
    );
  let buffs = new Map<unknown, number>();
  for (let round = 0; round < ROUNDS; round++) {
    const sizes = meansBy('actionId', ({ period }) => buffs.get(period));
    buffs = meansBy('period', ({ actionId }) => sizes.get(actionId));
  }
  return buffs;
}

export function strengthMeter(fight: Fight, potencies: Map<string, number>): StrengthAt {
  const isHit = ({ type, data }: RecordedEvent) => type === 'damage' && data?.actionId && amountOf(data) > 0;
  const bySource = groupBy(fight.events.filter(isHit), (event) => sourceOf(dataOf(event)));
  return (actorId, timesMs) => {
    const hits = (bySource.get(actorId) ?? []).map((event) => hitOf(fight, event));
    const references = hits.filter(({ actionId = '' }) => potencies.has(actionId));
    if (references.length === 0) return undefined;
    const buffs = buffsByPeriod(hits);
    const factors = [
      references.map(
        ({ actionId = '', period, amount }) => amount / (buffs.get(period) ?? 1) / (potencies.get(actionId) ?? 1),
      ),
      timesMs.map((atMs) => buffs.get(periodOf(atMs)) ?? 1),
      hits.map(({ luck }) => luck),
    ];
    return factors.reduce((product, values) => product * (meanOf(values) ?? 1), 1);
  };
}
