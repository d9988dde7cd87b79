import type { Slice } from '../../combat/analysis/fight.js';
import { count, percent } from '../format.js';
import { colorAt } from '../ui/chart.js';
import { Bar, ErrorMessage } from '../ui/components.js';
import { type Column, numberColumn, Table } from '../ui/table.js';
import { type BreakdownRow, type Fight, nameOf, useBreakdown } from './fight-data.js';

const STYLES = new Map([
  ['damage', { rateLabel: 'DPS', color: colorAt(1) }],
  ['healing', { rateLabel: 'HPS', color: colorAt(2) }],
  ['taken', { rateLabel: 'DTPS', color: colorAt(3) }],
]);

const PARTS_BESIDE_TOTAL = [
  ['Ticks (estimated)', 'estimatedTicks'],
  ['Absorbed', 'absorbed'],
  ['Friendly fire', 'friendlyFire'],
] as const;

interface Props {
  fight: Fight;
  metric: string;
  slice?: Slice;
  isBrief?: boolean;
}

export function BreakdownTable({ fight, metric, slice, isBrief }: Props) {
  const { data, error } = useBreakdown(fight, { metric, thenBy: 'ability', ...slice });
  if (!data) return <ErrorMessage error={error} />;
  const { rateLabel = 'Per second', color = colorAt(1) } = STYLES.get(metric) ?? {};
  const largest = data.rows[0]?.combined ?? data.rows[0]?.total ?? 0;
  const unshared = data.unattributed - (data.estimatedTicks ?? 0);
  const main: Column<BreakdownRow>[] = [
    {
      title: 'Name',
      sortBy: nameOf,
      cell: (row) => (
        <>
          {nameOf(row)} <small>{[row.job, row.team && `(${row.team})`].filter(Boolean).join(' ')}</small>
        </>
      ),
    },
    {
      title: '',
      class: 'wide minor',
      cell: (row) => <Bar share={(row.combined ?? row.total) / largest} color={color} />,
    },
    numberColumn('Total', (row) => row.total, count),
    ...PARTS_BESIDE_TOTAL.filter(([, key]) => !isBrief && data.rows.some((row) => row[key])).map(([title, key]) =>
      numberColumn<BreakdownRow>(title, (row) => row[key], count, 'minor'),
    ),
    numberColumn(rateLabel, (row) => row.combinedPerSecond ?? row.perSecond, count),
  ];
  const details: Column<BreakdownRow>[] = [
    numberColumn('Share', (row) => row.percent, percent, 'minor'),
    numberColumn('Hits', (row) => row.hits, count, 'minor'),
    numberColumn('Max hit', (row) => row.max, count, 'minor'),
    metric === 'healing'
      ? numberColumn('Overheal', (row) => row.overhealPercent, percent, 'minor')
      : numberColumn('Crit', (row) => row.critPercent, percent, 'minor'),
  ];
  return (
    <>
      <Table
        columns={isBrief ? main : [...main, ...details]}
        rows={data.rows}
        keyOf={(row) => row.id}
        childrenOf={(row) => row.rows}
        empty="Nothing in this part of the fight."
      />
      {data.total > 0 && (
        <p class="note" title={data.basis}>
          {count(data.combined ?? data.total)} total, {count(data.combinedPerSecond ?? data.perSecond)} {rateLabel}{' '}
          (raw, downtime included).
          {data.estimatedTicks && ` ${count(data.estimatedTicks)} of it is ticks, shared out by estimate.`}
          {unshared > 0 && ` ${count(unshared)} of it has no known source.`}
        </p>
      )}
    </>
  );
}
