import { sumOf } from '../../../../common/collections.js';

/** A joint normal distribution of some unknowns, which observations of their sums narrow down, as in a Kalman filter. */
export class Gaussian {
  /** Of all observations so far, up to a constant. */
  logLikelihood = 0;
  readonly #means: Float64Array;
  readonly #covariances: Float64Array[];

  constructor(means: number[], covarianceOf: (a: number, b: number) => number) {
    this.#means = Float64Array.from(means);
    this.#covariances = means.map((_, a) => Float64Array.from(means, (_, b) => covarianceOf(a, b)));
  }

  mean(index: number): number {
    return this.#means[index] ?? 0;
  }

  variance(index: number): number {
    return this.#covariances[index]?.[index] ?? 0;
  }

  /** The log of one unknown's density at 0, up to a constant. */
  logDensityAtZero(index: number): number {
    return logDensity(this.mean(index), this.variance(index));
  }

  /** Takes in that these unknowns added up to `sum`, give or take noise of this variance. */
  observe(indexes: number[], sum: number, noiseVariance: number): void {
    const withSum = this.#covariances.map((row) => sumOf(indexes, (index) => row[index] ?? 0));
    const variance = sumOf(indexes, (index) => withSum[index] ?? 0) + noiseVariance;
    if (!(variance > 0)) return;
    const surprise = sum - sumOf(indexes, (index) => this.mean(index));
    this.logLikelihood += logDensity(surprise, variance);
    for (const [a, row] of this.#covariances.entries()) {
      const gain = (withSum[a] ?? 0) / variance;
      this.#means[a] = this.mean(a) + gain * surprise;
      for (let b = 0; b < row.length; b++) row[b] = (row[b] ?? 0) - gain * (withSum[b] ?? 0);
    }
  }
}

const logDensity = (distance: number, variance: number) => -(distance ** 2 / variance + Math.log(variance)) / 2;
