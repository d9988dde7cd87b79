import { count, decimal, preciseDateAndTime } from '../format.js';
import { filterParams } from '../live/filter.js';
import { asListItem, linkTo, linkWith, navigate, type PageProps } from '../route.js';
import { Chart, colorAt } from '../ui/chart.js';
import { type Column, numberColumn, Table } from '../ui/table.js';
import { type Series, STATISTICS, type Statistic } from './field-data.js';

type Line = Series['lines'][number];

/** A line is broken where this share of the chart has no value, so that a pause is not drawn as a trend. */
const PAUSE_SHARE = 0.1;
const FEW_POINTS = 12;
const FIGURES = ['min', 'p50', 'avg', 'p99', 'max', 'sum'] as const;

function valuesOf({ byStart }: Line, starts: number[], statistic: Statistic) {
  if (statistic === 'sum' || statistic === 'count') return starts.map((start) => byStart.get(start)?.[statistic] ?? 0);
  const longestPause = byStart.size > FEW_POINTS ? starts.length * PAUSE_SHARE : Infinity;
  let pause = 0;
  return starts.map((start) => {
    const value = byStart.get(start)?.[statistic];
    pause = value === undefined ? pause + 1 : 0;
    return pause > longestPause ? null : value;
  });
}

const durationOf = (ms: number) =>
  ms < 60_000
    ? `${decimal(ms / 1000)} s`
    : ms < 3_600_000
      ? `${decimal(ms / 60_000)} min`
      : `${decimal(ms / 3_600_000)} h`;

interface Props extends PageProps {
  series: Series;
  type: string;
  /** Of the metric, span or pushed key. */
  subject?: string;
  statistic: Statistic;
}

export function FieldChart({
  series: { since, before, bucketMs, lines, marks, hasMoreMarks },
  type,
  subject,
  statistic,
  params,
}: Props) {
  const first = Math.floor(since / bucketMs);
  // An empty bucket at each end gives a single point a place on the axis.
  const starts = Array.from(
    { length: Math.floor(before / bucketMs) - first + 3 },
    (_, index) => (first + index - 1) * bucketMs,
  );
  const columns: Column<Line>[] = [
    {
      title: 'Line',
      class: 'wide',
      cell: (line) => (
        <>
          <i class="dot" style={{ background: colorAt(lines.indexOf(line)) }} />
          {line.label}
        </>
      ),
    },
    numberColumn('Events', ({ total }) => total.count, count),
    ...(statistic === 'count' ? [] : FIGURES).map((key) =>
      numberColumn<Line>(STATISTICS[key], ({ total }) => total[key], decimal, key.startsWith('p') ? 'minor' : ''),
    ),
  ];
  return (
    <>
      <Chart
        label={`${STATISTICS[statistic]} over time`}
        height={280}
        shape="lines"
        xs={starts}
        xAxis="clock"
        lines={lines.map((line, index) => ({
          label: line.label,
          color: colorAt(index),
          values: valuesOf(line, starts, statistic),
        }))}
        marks={marks}
        onSlice={(from, to) => navigate({ since: preciseDateAndTime(from), before: preciseDateAndTime(to) })}
      />
      <p class="note">
        Each point is {durationOf(bucketMs)}. Drag across the chart to narrow the time.{' '}
        <a href={linkTo('live', { ...filterParams(params), types: asListItem(type), subject })}>See the events</a>
      </p>
      {marks.length > 0 && (
        <p class="note actions">
          {hasMoreMarks ? `The last ${marks.length} marks:` : 'Marks:'}
          {[...new Set(marks.map(({ label }) => label))].map((name) => (
            <a key={name} href={linkWith({ mark: name, since: undefined, before: undefined })}>
              {name}
            </a>
          ))}
        </p>
      )}
      <Table columns={columns} rows={lines} keyOf={(line) => lines.indexOf(line)} />
    </>
  );
}
