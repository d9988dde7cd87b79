import { linkTo, type PageProps } from '../route.js';
import { colorAt } from '../ui/chart.js';
import { BreakdownTable } from './breakdown-table.js';
import { type Fight, type Metric, RATE_NAMES } from './fight-data.js';
import { describeResult, fightName, joined, pullName } from './labels.js';
import { RateChart, useRate } from './rate-chart.js';
import { sliceIn } from './slice.js';

export function Comparison({ pair, metric, params }: PageProps & { pair: [Fight, Fight]; metric: Metric }) {
  const [fight, other] = pair;
  const areNumbered = fight.name === other.name && fight.pull !== other.pull;
  const rates = [
    useRate(fight, metric, (areNumbered && pullName(fight)) || 'This pull', colorAt(1)),
    useRate(other, metric, (areNumbered && pullName(other)) || 'Other pull', colorAt(0)),
  ];
  return (
    <>
      <RateChart title={`${RATE_NAMES[metric]} of both pulls`} fights={pair} rates={rates} params={params} />
      <div class="pair">
        {pair.map((pull, index) => (
          <section key={index} class="card" style={{ borderTop: `3px solid ${rates[index]?.color}` }}>
            <h2 class="heading">
              <a href={linkTo('fights', { id: pull.id })}>{joined(fightName(pull), pullName(pull))}</a>
              <small>{describeResult(pull)}</small>
            </h2>
            <BreakdownTable key={pull.id + metric} fight={pull} metric={metric} slice={sliceIn(params, pair)} />
          </section>
        ))}
      </div>
    </>
  );
}
