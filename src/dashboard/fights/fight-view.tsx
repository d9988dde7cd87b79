import type { PageProps } from '../route.js';
import { Tabs } from '../ui/components.js';
import { type ActionProps, Actions } from './actions.js';
import { BreakdownTable, COLORS } from './breakdown-table.js';
import { Comparison } from './comparison.js';
import { Deaths } from './deaths.js';
import { type Fight, isMetric, METRICS, type Metric, RATE_NAMES, useDeaths } from './fight-data.js';
import { Heading } from './heading.js';
import { RateChart, useRate } from './rate-chart.js';
import { Replay } from './replay/replay.js';
import { sliceIn } from './slice.js';
import { Timeline } from './timeline.js';

const VIEWS = { ...METRICS, timeline: 'Timeline', deaths: 'Deaths', replay: 'Replay' };

/** The chart, and under it the figures of the slice that is chosen on it. */
function Analysis({ fight, view, params }: PageProps & { fight: Fight; view: string }) {
  const deaths = useDeaths(fight);
  const useMetric = (metric: Metric) => useRate(fight, metric, RATE_NAMES[metric], COLORS[metric]);
  const slice = sliceIn(params, [fight]);
  return (
    <>
      <RateChart
        title={fight.teams ? 'Over time, both teams together' : 'Over time'}
        fights={[fight]}
        rates={[useMetric('damage'), useMetric('healing'), useMetric('taken')]}
        deathTimesMs={deaths.data?.deaths.map(({ elapsedMs }) => elapsedMs)}
        params={params}
      />
      <section class="card">
        {isMetric(view) && <BreakdownTable key={view} fight={fight} metric={view} slice={slice} />}
        {view === 'timeline' && <Timeline fight={fight} slice={slice} params={params} />}
        {view === 'deaths' && <Deaths fight={fight} deaths={deaths} slice={slice} params={params} />}
      </section>
    </>
  );
}

export function FightView({ params, ...props }: ActionProps & PageProps) {
  const { fight, other } = props;
  const labels = other ? METRICS : VIEWS;
  const view = Object.keys(labels).find((name) => name === params.get('view')) ?? 'damage';
  return (
    <div class="stack fight">
      <Heading fight={fight}>
        <Actions {...props} />
      </Heading>
      <Tabs param="view" current={view} labels={labels} />
      {other && isMetric(view) && <Comparison key={other.id} pair={[fight, other]} metric={view} params={params} />}
      {!other && view === 'replay' && <Replay fight={fight} params={params} />}
      {!other && view !== 'replay' && <Analysis fight={fight} view={view} params={params} />}
    </div>
  );
}
