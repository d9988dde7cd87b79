// Works out how much each status adds to a summed tick. A tick is the sum of the statuses then on its target, so their
// sizes show wherever one comes or goes. DoTs that are always up together cannot be told apart that way, and crits
// blur the rest, so the fit starts from a guess and moves as far from it as the ticks warrant (Bayesian regression).
import { groupBy, meanOf, sumOf } from '../../../../common/collections.js';
import { Gaussian } from './gaussian.js';

/** One status from one actor, which may have a part in the ticks. */
export interface Candidate {
  /** Candidates of one caster are stronger or weaker together. */
  caster: unknown;
  /** Absent if it is not known whether the status ticks at all. */
  potency: number | undefined;
  /** The caster's damage for each point of potency, if their hits show it. */
  strength: number | undefined;
}

export interface ObservedTick {
  amount: number;
  /** The candidates on the target, as ascending indexes. */
  active: number[];
}

/** How far a guess may be off, as standard deviations relative to it. */
const DOUBT = { scale: 0.3, measuredCaster: 0.04, otherCaster: 0.2, potency: 0.05, unknownStatus: 0.7 };
/** The fit is also tried with this many times the doubt, in case the potencies are far from the game's. */
const FAR_OFF = 8;
const LOG_ODDS_OF_CLOSE = 5;
/** The part of that noise that does not average out, since buffs change all ticks of one application alike. */
const BUFF_NOISE = 0.25;
/** How much one status's tick varies with crits and buffs, until repeated ticks show it, and how many ticks that is worth. */
const USUAL_NOISE = { variance: 0.25 ** 2, ticks: 1 };
/** The odds that an unknown status does not tick. */
const ODDS_OF_NO_TICK = { suspected: 1 / 5, unsuspected: 200 };

/** Ticks with the same statuses, each set as one observation of their mean. */
function observationsOf(ticks: ObservedTick[]) {
  const sets = [...groupBy(ticks, ({ active }) => active.join()).values()].map((same) => {
    const active = same[0]?.active ?? [];
    const mean = sumOf(same, ({ amount }) => amount) / same.length;
    return { active, mean, count: same.length, scatter: sumOf(same, ({ amount }) => (amount / mean - 1) ** 2) };
  });
  // Each status rolls on its own, so the more there are, the less their sum varies in proportion.
  const scatter = sumOf(sets, (set) => set.scatter * set.active.length) + USUAL_NOISE.variance * USUAL_NOISE.ticks;
  const noise = scatter / (ticks.length - sets.length + USUAL_NOISE.ticks);
  return sets.map((set) => ({
    ...set,
    variance: ((noise * set.mean ** 2) / set.active.length) * (1 / set.count + BUFF_NOISE ** 2),
  }));
}

/** Potency times strength, scaled to the ticks. An unknown status is guessed to be like the known ones. */
function guessSizes(candidates: Candidate[], ticks: ObservedTick[]): number[] {
  const usualStrength = meanOf(candidates.flatMap(({ strength }) => strength ?? [])) ?? 1;
  const known = candidates.map(({ potency, strength = usualStrength }) => potency && potency * strength);
  const usual = meanOf(known.flatMap((size) => size ?? []));
  const predict = ({ active }: ObservedTick) => sumOf(active, (index) => (usual ? (known[index] ?? 0) : 1));
  const predictable = ticks.filter((tick) => predict(tick) > 0);
  const scale = sumOf(predictable, ({ amount }) => amount) / sumOf(predictable, predict) || 1;
  return known.map((size) => scale * (size ?? usual ?? 1));
}

function priorOf(candidates: Candidate[], guesses: number[], suspectsUnknown: boolean, doubt: number): Gaussian {
  const means = guesses.map((guess, index) => (suspectsUnknown || candidates[index]?.potency ? guess : 0));
  return new Gaussian(means, (a, b) => {
    const [first, second] = [candidates[a], candidates[b]];
    const product = (guesses[a] ?? 0) * (guesses[b] ?? 0);
    if (!first?.potency || !second?.potency) return a === b ? product * DOUBT.unknownStatus ** 2 : 0;
    const ofCaster = first.strength === undefined ? DOUBT.otherCaster : DOUBT.measuredCaster;
    const own = (first.caster === second.caster ? ofCaster ** 2 : 0) + (a === b ? DOUBT.potency ** 2 : 0);
    return product * (DOUBT.scale ** 2 + own * doubt ** 2);
  });
}

/**
 * The size of each candidate's tick, which is 0 for one that does not tick. `suspectsUnknown` says whether a status of
 * unknown potency is likely to tick.
 */
export function fitTickSizes(candidates: Candidate[], allTicks: ObservedTick[], suspectsUnknown: boolean): number[] {
  const ticks = allTicks.filter(({ amount, active }) => amount > 0 && active.length > 0);
  const guesses = guessSizes(candidates, ticks);
  const observations = observationsOf(ticks);
  const fitWith = (doubt: number) => {
    const sizes = priorOf(candidates, guesses, suspectsUnknown, doubt);
    for (const { active, mean, variance } of observations) sizes.observe(active, mean, variance);
    return sizes;
  };
  const [close, farOff] = [fitWith(1), fitWith(FAR_OFF)];
  const fit = farOff.logLikelihood > close.logLikelihood + LOG_ODDS_OF_CLOSE ? farOff : close;

  const prior = priorOf(candidates, guesses, suspectsUnknown, 1);
  const priorOdds = Math.log(suspectsUnknown ? ODDS_OF_NO_TICK.suspected : ODDS_OF_NO_TICK.unsuspected);
  // The ticks change those odds by as much as they change the density at 0 (the Savage-Dickey ratio).
  const logOddsOfNoTick = (index: number) => {
    // A known status goes only if it comes out below 0, and then last.
    if (candidates[index]?.potency) return fit.mean(index) > 0 ? -1 : Number.MIN_VALUE;
    return fit.mean(index) > 0 ? priorOdds + fit.logDensityAtZero(index) - prior.logDensityAtZero(index) : Infinity;
  };
  const ticking = new Set(candidates.keys());
  // One at a time, since ruling one out can show that another is needed.
  while (ticking.size > 0) {
    const weakest = [...ticking].reduce((a, b) => (logOddsOfNoTick(b) > logOddsOfNoTick(a) ? b : a));
    if (!(logOddsOfNoTick(weakest) > 0)) break;
    ticking.delete(weakest);
    fit.observe([weakest], 0, 0);
  }
  return candidates.map((_, index) => (ticking.has(index) ? fit.mean(index) : 0));
}
