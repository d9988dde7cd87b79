import type { Slice } from '../../combat/analysis/fight.js';
import { formatElapsed } from '../../common/text.js';
import { count, percent, plural } from '../format.js';
import { navigate, type PageProps } from '../route.js';
import { colorAt } from '../ui/chart.js';
import { Pending } from '../ui/components.js';
import { Select } from '../ui/inputs.js';
import { CutRows } from './breakdown-table.js';
import { ALL_ROWS, type BreakdownRow, type Fight, useFightTool, useSeries } from './fight-data.js';
import { joined, namesAmong, teamName } from './labels.js';

const BUCKETS = 400;
/** A fight that has only just begun outgrows finer buckets before they are counted. */
const SHORTEST_BUCKET_MS = 20;
const TICKS = [0, 0.25, 0.5, 0.75, 1];

const spanOf = ({ fromMs = 0, toMs = Infinity }: Slice, durationMs: number) => Math.min(toMs, durationMs) - fromMs;
const marksOf = (series: number[]) => series.map((amount, at) => (amount > 0 ? `M${at} 0h1v1h-1z` : '')).join('');

interface TracksProps {
  title: string;
  color: string;
  fight: Fight;
  slice: Slice;
  question: object;
}

function Tracks({ title, color, fight, slice, question }: TracksProps) {
  const { data, error } = useSeries(fight, { by: 'ability', side: 'all', ...slice, ...question }, (durationMs) =>
    Math.max(SHORTEST_BUCKET_MS, Math.ceil(spanOf(slice, durationMs) / BUCKETS)),
  );
  const nameIn = namesAmong(data?.rows ?? []);
  return (
    <>
      <h3>{title}</h3>
      {!data && <Pending error={error} />}
      {data?.rows.length === 0 && <p class="note">None.</p>}
      {data?.rows.map(({ series = [], ...row }) => (
        <div key={row.id} class="track">
          <span title={nameIn(row)}>{nameIn(row)}</span>
          <svg viewBox={`0 0 ${series.length} 1`} preserveAspectRatio="none" aria-hidden="true">
            <path d={marksOf(series)} fill={color} />
          </svg>
          <small>{row.uptimePercent === undefined ? `${count(row.total)}×` : percent(row.uptimePercent)}</small>
        </div>
      ))}
      <CutRows data={data} />
    </>
  );
}

/** The players and then the enemies, by name: the order of their casts would change while a fight runs. */
function choicesOf(rows: BreakdownRow[]) {
  const nameIn = namesAmong(rows);
  const sideOf = ({ team, hostile }: BreakdownRow) => teamName(team) ?? (hostile && 'Enemy');
  return rows
    .toSorted((a, b) => Number(a.hostile ?? false) - Number(b.hostile ?? false) || nameIn(a).localeCompare(nameIn(b)))
    .map((row) => [row.id, joined(nameIn(row), row.job, sideOf(row), plural(row.total, 'cast'))] as const);
}

export function Timeline({ fight, slice, params }: PageProps & { fight: Fight; slice: Slice }) {
  const { data, error } = useFightTool(fight, 'combat_breakdown', { metric: 'casts', side: 'all', ...ALL_ROWS });
  if (!data) return <Pending error={error} />;
  const choices = choicesOf(data.rows);
  const [actor] = choices.find(([id]) => id === params.get('actor')) ?? choices[0] ?? [];
  if (actor === undefined) return <p class="note">No casts were recorded in this fight.</p>;
  const timeAt = (share: number) => (slice.fromMs ?? 0) + share * spanOf(slice, fight.durationMs);
  return (
    <div class="timeline">
      <Select label="Actor" value={actor} options={choices} onChange={(actor) => navigate({ actor })} />
      <CutRows data={data} />
      <div class="track">
        <span />
        <div class="ticks">
          {TICKS.map((share) => (
            <small key={share}>{formatElapsed(timeAt(share))}</small>
          ))}
        </div>
      </div>
      <Tracks title="Casts" color={colorAt(1)} fight={fight} slice={slice} question={{ metric: 'casts', actor }} />
      <Tracks
        title="Statuses"
        color={colorAt(0)}
        fight={fight}
        slice={slice}
        question={{ metric: 'uptime', target: actor }}
      />
    </div>
  );
}
