import { count, percent } from '../format.js';
import { colorAt } from '../ui/chart.js';
import { Bar, Problem } from '../ui/parts.js';
import { type Column, numberColumn, Table } from '../ui/table.js';
import { type Fight, type Figures, nameOf, type Slice, useBreakdown } from './results.js';

const COLORS = new Map([
  ['healing', colorAt(2)],
  ['taken', colorAt(3)],
]);

interface Props {
  fight: Fight;
  metric: string;
  slice?: Slice;
  isBrief?: boolean;
}

export function BreakdownTable({ fight, metric, slice, isBrief }: Props) {
  const { data, error } = useBreakdown(fight, { metric, thenBy: 'ability', ...slice });
  if (!data) return <Problem error={error} />;
  const largest = data.rows[0]?.total ?? 0;
  const main: Column<Figures>[] = [
    {
      title: 'Name',
      sortBy: nameOf,
      cell: (row) => (
        <>
          {nameOf(row)} <small>{row.job}</small>
        </>
      ),
    },
    {
      title: '',
      class: 'wide minor',
      cell: (row) => <Bar share={row.total / largest} color={COLORS.get(metric) ?? colorAt(1)} />,
    },
    numberColumn('Total', (row) => row.total, count),
    numberColumn('A second', (row) => row.perSecond, count),
  ];
  const details: Column<Figures>[] = [
    numberColumn('Share', (row) => row.percent, percent, 'minor'),
    numberColumn('Hits', (row) => row.hits, count, 'minor'),
    numberColumn('Largest', (row) => row.max, count, 'minor'),
    metric === 'healing'
      ? numberColumn('Overheal', (row) => row.overhealPercent, percent, 'minor')
      : numberColumn('Critical', (row) => row.critPercent, percent, 'minor'),
  ];
  return (
    <>
      <Table
        columns={isBrief ? main : [...main, ...details]}
        rows={data.rows}
        keyOf={(row) => row.id}
        partsOf={(row) => row.rows}
        empty="Nothing in this stretch of the fight."
      />
      {data.total > 0 && (
        <p class="note" title={data.basis}>
          {count(data.total)} in all, {count(data.perSecond)} a second, raw and with downtime included.
          {data.unattributed > 0 && ` ${count(data.unattributed)} of it has no known source.`}
        </p>
      )}
    </>
  );
}
