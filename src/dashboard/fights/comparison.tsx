import type { PageProps } from '../route.js';
import { Chart, colorAt } from '../ui/chart.js';
import { Card, LinkButton, Tabs } from '../ui/components.js';
import { BreakdownTable } from './breakdown-table.js';
import { bucketMsFor, type Fight, METRICS, timesOf, useRate } from './fight-data.js';
import { Heading } from './heading.js';

export function Comparison({ pair, params }: PageProps & { pair: [Fight, Fight] }) {
  const metric = Object.keys(METRICS).find((name) => name === params.get('view')) ?? 'damage';
  const durationMs = Math.max(...pair.map((fight) => fight.durationMs));
  const bucketMs = bucketMsFor(durationMs);
  const lines = [
    { label: 'This pull', color: colorAt(1), values: useRate(pair[0], metric, bucketMs) },
    { label: 'Other pull', color: colorAt(0), values: useRate(pair[1], metric, bucketMs) },
  ];
  return (
    <div class="stack">
      <Card title="Comparison" actions={<LinkButton changes={{ versus: undefined }}>Stop comparing</LinkButton>}>
        <Tabs param="view" current={metric} labels={METRICS} />
        <Chart label="Both pulls over time" height={200} xs={timesOf(durationMs, bucketMs)} lines={lines} />
      </Card>
      <div class="pair">
        {pair.map((fight, index) => (
          <section key={fight.id} class="card" style={{ borderTop: `3px solid ${lines[index]?.color}` }}>
            <Heading fight={fight} />
            <BreakdownTable fight={fight} metric={metric} isBrief />
          </section>
        ))}
      </div>
    </div>
  );
}
