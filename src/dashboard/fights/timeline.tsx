import type { Slice } from '../../combat/analysis/fight.js';
import { formatElapsed } from '../../common/text.js';
import { count, percent } from '../format.js';
import { navigate, type PageProps } from '../route.js';
import { colorAt } from '../ui/chart.js';
import { ErrorMessage } from '../ui/components.js';
import { Select } from '../ui/inputs.js';
import { type BreakdownRow, type Fight, nameOf, useBreakdown } from './fight-data.js';

const BUCKETS = 400;
const TICKS = [0, 0.25, 0.5, 0.75, 1];

function Tracks({ title, rows = [], color }: { title: string; rows?: BreakdownRow[]; color: string }) {
  const marks = (series: number[]) => series.map((amount, at) => (amount > 0 ? `M${at} 0h1v1h-1z` : '')).join('');
  return (
    <>
      <h3>{title}</h3>
      {rows.length === 0 && <p class="note">None.</p>}
      {rows.map(({ series = [], ...row }) => (
        <div key={row.id} class="track">
          <span>{nameOf(row)}</span>
          <svg viewBox={`0 0 ${series.length} 1`} preserveAspectRatio="none" aria-hidden="true">
            <path d={marks(series)} fill={color} />
          </svg>
          <small>{row.uptimePercent === undefined ? `${count(row.total)}×` : percent(row.uptimePercent)}</small>
        </div>
      ))}
    </>
  );
}

function ActorTracks({ fight, slice, actor }: { fight: Fight; slice: Slice; actor: string }) {
  const { fromMs = 0, toMs = fight.durationMs } = slice;
  const spanMs = Math.max(1, Math.min(toMs, fight.durationMs) - fromMs);
  const shared = { fromMs, toMs, by: 'ability', side: 'all', bucketMs: Math.ceil(spanMs / BUCKETS) };
  const casts = useBreakdown(fight, { ...shared, metric: 'casts', actor });
  const statuses = useBreakdown(fight, { ...shared, metric: 'uptime', target: actor });
  return (
    <>
      <ErrorMessage error={casts.error ?? statuses.error} />
      <div class="track">
        <span />
        <div class="ticks">
          {TICKS.map((share) => (
            <small key={share}>{formatElapsed(fromMs + share * spanMs)}</small>
          ))}
        </div>
      </div>
      <Tracks title="Casts" rows={casts.data?.rows} color={colorAt(1)} />
      <Tracks title="Statuses" rows={statuses.data?.rows} color={colorAt(0)} />
    </>
  );
}

export function Timeline({ fight, slice, params }: PageProps & { fight: Fight; slice: Slice }) {
  const { data, error } = useBreakdown(fight, { metric: 'casts', side: 'all' });
  if (!data) return <ErrorMessage error={error} />;
  const actor = params.get('actor') ?? data.rows[0]?.id;
  if (actor === undefined) return <p class="note">No casts were recorded in this fight.</p>;
  return (
    <div class="timeline">
      <Select
        label="Actor"
        value={actor}
        options={data.rows.map((row) => [row.id, nameOf(row)] as const)}
        onChange={(actor) => navigate({ id: fight.id, actor })}
      />
      <ActorTracks fight={fight} slice={slice} actor={actor} />
    </div>
  );
}
