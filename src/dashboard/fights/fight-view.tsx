import type { Slice } from '../../combat/analysis/fight.js';
import { callTool, download } from '../api.js';
import { dateAndTime } from '../format.js';
import { useAction, useTool } from '../queries.js';
import { navigate, numberParam, type PageProps } from '../route.js';
import { Chart, colorAt } from '../ui/chart.js';
import { Button, Card, ErrorMessage, LinkButton, Tabs } from '../ui/components.js';
import { Select } from '../ui/inputs.js';
import { BreakdownTable } from './breakdown-table.js';
import { Deaths } from './deaths.js';
import { bucketMsFor, type Death, type Fight, METRICS, refreshMs, timesOf, titleOf, useRate } from './fight-data.js';
import { Heading } from './heading.js';
import { Timeline } from './timeline.js';

const VIEWS = { ...METRICS, timeline: 'Timeline', deaths: 'Deaths' };

interface Props {
  fight: Fight;
  fights: Fight[];
  onChanged(): void;
}

function Actions({ fight, fights, onChanged }: Props) {
  const { error, run } = useAction(onChanged);
  const pin = () => run(callTool('combat_recording_configure', { [fight.pinned ? 'unpin' : 'pin']: [fight.id] }));
  const save = (anonymise: boolean) => run(download(`fight-${fight.id}.ndjson`, { encounter: fight.id, anonymise }));
  const others = fights
    .filter((other) => other !== fight)
    .map((other) => [other.id, `${titleOf(other)} · ${dateAndTime(other.startedAt)} · ${other.outcome}`] as const);
  return (
    <div class="actions">
      {others.length > 0 && (
        <Select
          label="Compare with"
          value=""
          options={[['', 'Compare with…'], ...others]}
          onChange={(versus) => navigate({ id: fight.id, versus })}
        />
      )}
      <Button onClick={pin}>{fight.pinned ? 'Unpin' : 'Pin'}</Button>
      <Button onClick={() => save(false)}>Export</Button>
      <Button onClick={() => save(true)}>Export anonymised</Button>
      <ErrorMessage error={error} />
    </div>
  );
}

/** The keyboard alternative to dragging on the chart. */
function SliceInputs({ fight, slice: { fromMs = 0, toMs = fight.durationMs } }: { fight: Fight; slice: Slice }) {
  const input = (name: 'from' | 'to', ms: number) => (
    <label>
      {name}{' '}
      <input
        type="number"
        min={0}
        value={Math.round(ms / 1000)}
        onChange={(event) =>
          navigate({ id: fight.id, from: fromMs, to: toMs, [name]: Number(event.currentTarget.value) * 1000 })
        }
      />{' '}
      s
    </label>
  );
  return (
    <>
      {input('from', fromMs)}
      {input('to', toMs)}
    </>
  );
}

function Overview({ fight, slice, deaths }: { fight: Fight; slice: Slice; deaths: Death[] }) {
  const bucketMs = bucketMsFor(fight.durationMs);
  const lines = [
    { label: 'DPS', color: colorAt(1), values: useRate(fight, 'damage', bucketMs) },
    { label: 'HPS', color: colorAt(2), values: useRate(fight, 'healing', bucketMs) },
    { label: 'DTPS', color: colorAt(3), values: useRate(fight, 'taken', bucketMs) },
  ];
  const actions = (
    <>
      {slice.toMs === undefined ? (
        <small class="minor">Drag to select a slice. Red marks are deaths.</small>
      ) : (
        <LinkButton changes={{ from: undefined, to: undefined }}>Whole fight</LinkButton>
      )}
      <SliceInputs fight={fight} slice={slice} />
    </>
  );
  return (
    <Card title="Over time" actions={actions}>
      <Chart
        label="Damage and healing over time"
        height={200}
        xs={timesOf(fight.durationMs, bucketMs)}
        lines={lines}
        marks={deaths.map(({ elapsedMs }) => ({ x: elapsedMs }))}
        slice={slice}
        onSlice={(from, to) => navigate({ id: fight.id, from, to })}
      />
    </Card>
  );
}

export function FightView({ params, ...props }: Props & PageProps) {
  const { fight } = props;
  const slice = { fromMs: numberParam(params, 'from'), toMs: numberParam(params, 'to') };
  const view = params.get('view') ?? 'damage';
  const { data, error } = useTool(
    'combat_deaths',
    { encounterId: fight.id, count: 1000 },
    { everyMs: refreshMs(fight) },
  );
  return (
    <div class="stack">
      <Heading fight={fight}>
        <Actions {...props} />
      </Heading>
      <ErrorMessage error={error} />
      <Overview fight={fight} slice={slice} deaths={data?.deaths ?? []} />
      <section class="card">
        <Tabs param="view" current={view} labels={VIEWS} />
        {view === 'timeline' && <Timeline fight={fight} slice={slice} params={params} />}
        {view === 'deaths' && data && <Deaths deaths={data.deaths} slice={slice} params={params} />}
        {view !== 'timeline' && view !== 'deaths' && (
          <BreakdownTable key={view} fight={fight} metric={view} slice={slice} />
        )}
      </section>
    </div>
  );
}
