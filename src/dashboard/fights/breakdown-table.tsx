import { Fragment } from 'preact';
import type { Slice } from '../../combat/analysis/fight.js';
import { groupBy, sumOf } from '../../common/collections.js';
import { count, percent } from '../format.js';
import { colorAt } from '../ui/chart.js';
import { Bar, Pending, Warning } from '../ui/components.js';
import { type Column, numberColumn, Table } from '../ui/table.js';
import {
  ALL_ROWS,
  type Breakdown,
  type BreakdownRow,
  type Fight,
  type Metric,
  RATE_NAMES,
  useFightTool,
} from './fight-data.js';
import { nameOf, namesAmong, teamName } from './labels.js';
import { describeSlice, isSliced } from './slice.js';

export const COLORS: Record<Metric, string> = { damage: colorAt(1), healing: colorAt(2), taken: colorAt(3) };

type Figures = Pick<BreakdownRow, 'total' | 'combined' | 'perSecond' | 'combinedPerSecond'>;
type Read = (row: BreakdownRow) => number | undefined;

/** With the estimated ticks and, for healing, what shields absorbed. */
const totalOf = ({ total, combined }: Figures) => combined ?? total;
const rateOf = ({ perSecond, combinedPerSecond }: Figures) => combinedPerSecond ?? perSecond;
/** A shield or an estimated tick has no hits to take a figure from. */
const ifHit = (row: BreakdownRow, figure?: number) => (row.hits ? figure : undefined);

function estimateColumn(
  title: string,
  read: Read,
  format: (value?: number) => string,
  isEstimate: (row: BreakdownRow) => unknown,
  style?: string,
): Column<BreakdownRow> {
  const cell = (row: BreakdownRow) => `${isEstimate(row) && read(row) !== undefined ? '≈' : ''}${format(read(row))}`;
  return { ...numberColumn(title, read, format, style), cell };
}

function columnsOf(rows: BreakdownRow[], metric: Metric, largest: number, isTeam: boolean): Column<BreakdownRow>[] {
  const names = new Map<BreakdownRow, string>();
  for (const list of [rows, ...rows.map((row) => row.rows ?? [])]) {
    const nameIn = namesAmong(list);
    for (const row of list) names.set(row, nameIn(row));
  }
  const teamTotal = sumOf(rows, totalOf);
  const shareOf: Read = (row) => (isTeam && row.rows && teamTotal > 0 ? (100 * totalOf(row)) / teamTotal : row.percent);
  const hasTicks = (row: BreakdownRow) => row.estimatedTicks;
  const ifAny = (column: Column<BreakdownRow>, read: Read) => (rows.some(read) ? [column] : []);
  const part = (title: string, read: Read) => ifAny(numberColumn(title, read, count, 'secondary'), read);
  return [
    {
      title: 'Name',
      class: 'name',
      sortBy: nameOf,
      cell: (row) => (
        <>
          {names.get(row)} <small>{row.job}</small>
        </>
      ),
    },
    { title: '', class: 'share', cell: (row) => <Bar share={totalOf(row) / largest} color={COLORS[metric]} /> },
    estimateColumn('Total', totalOf, count, hasTicks),
    estimateColumn(RATE_NAMES[metric], rateOf, count, hasTicks),
    estimateColumn('Share', shareOf, percent, hasTicks, 'secondary'),
    ...ifAny(estimateColumn('Ticks', hasTicks, count, hasTicks, 'secondary'), hasTicks),
    ...part(metric === 'healing' ? 'Shields' : 'Absorbed', (row) => row.absorbed),
    ...part('Friendly fire', (row) => row.friendlyFire),
    numberColumn('Hits', (row) => ifHit(row, row.hits), count, 'secondary extra'),
    numberColumn('Max hit', (row) => ifHit(row, row.max), count, 'secondary extra'),
    metric === 'healing'
      ? estimateColumn(
          'Overheal',
          (row) => row.overhealPercent,
          percent,
          (row) => row.overhealEstimated,
          'secondary',
        )
      : numberColumn('Crit', (row) => ifHit(row, row.critPercent), percent, 'secondary'),
  ];
}

function describeTotal(data: Breakdown, metric: Metric, slice: Slice): string {
  const unshared = data.unattributed - (data.estimatedTicks ?? 0);
  const within = isSliced(slice) ? ` from ${describeSlice(slice)}` : '';
  const included = metric === 'healing' ? 'overheal and downtime' : 'downtime';
  const sentences = [
    `${count(totalOf(data))} total${within}, ${count(rateOf(data))} ${RATE_NAMES[metric]} (raw, ${included} included).`,
    metric === 'healing' && data.absorbed && `Shields absorbed ${count(data.absorbed)} of it.`,
    metric !== 'healing' && data.absorbed && `Shields absorbed another ${count(data.absorbed)}.`,
    unshared > 0 && `${count(unshared)} of the total has no known source.`,
    data.estimatedTicks &&
      `≈ marks an estimate: the game gives ticks only as a sum, so ${count(data.estimatedTicks)} is shared out among those who had a DoT or HoT up.`,
    data.overhealEstimated && 'Overheal is an estimate (≈) from the HP last seen.',
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Says how many of a breakdown's rows did not fit. */
export function CutRows({ data }: { data?: Pick<Breakdown, 'rows' | 'rowCount'> }) {
  return (
    <Warning>
      {data?.rowCount && `Only the largest ${count(data.rows.length)} of ${count(data.rowCount)} rows are shown.`}
    </Warning>
  );
}

export function BreakdownTable({ fight, metric, slice }: { fight: Fight; metric: Metric; slice: Slice }) {
  const { data, error } = useFightTool(fight, 'combat_breakdown', { metric, thenBy: 'ability', ...slice, ...ALL_ROWS });
  if (!data) return <Pending error={error} />;
  if (data.rows.length === 0 && totalOf(data) === 0)
    return <p class="note">Nothing in this {isSliced(slice) ? 'slice' : 'fight'}.</p>;
  const largest = Math.max(...data.rows.map(totalOf));
  const hasTeams = data.rows.some(({ team }) => team);
  const teams = [...groupBy(data.rows, ({ team }) => team)].sort(
    ([a], [b]) => Number(b === 'ours') - Number(a === 'ours'),
  );
  return (
    <div class="breakdown">
      <Warning>
        {data.note && 'The log does not say which side some of these are on, so they count as players.'}
      </Warning>
      {teams.map(([team, rows]) => (
        <Fragment key={team}>
          {hasTeams && (
            <h3>
              {teamName(team) ?? 'No fixed team'} · {count(sumOf(rows, (row) => rateOf(row) ?? 0))} {RATE_NAMES[metric]}
            </h3>
          )}
          <Table
            columns={columnsOf(rows, metric, largest, hasTeams)}
            rows={rows}
            keyOf={(row) => row.id}
            childrenOf={(row) => row.rows}
            omittedOf={(row) => row.rowsOmitted}
          />
        </Fragment>
      ))}
      <CutRows data={data} />
      <p class="note">{describeTotal(data, metric, slice)}</p>
    </div>
  );
}
