import { groupBy } from '../../common/collections.js';
import { count, plural } from '../format.js';
import { Chart, colorAt } from '../ui/chart.js';
import { Bar, Warning } from '../ui/components.js';
import { type Column, Table } from '../ui/table.js';

type Row = unknown[];

interface Rows {
  columns: string[];
  rows: Row[];
}

const ROWS_SHOWN = 1000;
const BARS_SHOWN = 100;
const MAX_LINES = 8;
const ISO_TIME = /^\d{4}-\d\d-\d\d([T ]|$)/;
/** Unix ms from 2001 to 2286. */
const looksLikeUnixMs = (x: number) => x >= 1e12 && x < 1e13;

const textOf = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
const numberOf = (value: unknown) => (typeof value === 'number' ? value : undefined);

const holdsNumbers = (rows: Row[], index: number) =>
  rows.some((row) => row[index] !== null) && rows.every((row) => row[index] === null || typeof row[index] === 'number');

export function SqlTable({ columns, rows, barOf }: Rows & { barOf?: number }) {
  const limit = barOf === undefined ? ROWS_SHOWN : BARS_SHOWN;
  const shown = rows.slice(0, limit);
  const places = new Map(shown.map((row, place) => [row, place]));
  const plain = columns.map(
    (name, index): Column<Row> => ({
      // A table tells its columns apart by their titles.
      title: columns.indexOf(name) === index ? name : `${name} (${index + 1})`,
      class: holdsNumbers(shown, index) ? 'number' : undefined,
      cell: (row) => (row[index] === null ? <small>null</small> : textOf(row[index])),
    }),
  );
  const sizeOf = (row: Row) => Math.abs(numberOf(row[barOf ?? 0]) ?? 0);
  const largest = Math.max(...shown.map(sizeOf));
  const bars: Column<Row> = { title: '', class: 'wide', cell: (row) => <Bar share={sizeOf(row) / largest} /> };
  return (
    <>
      <Warning>
        {rows.length > limit && `These are the first ${count(limit)} rows. Page with LIMIT and OFFSET.`}
      </Warning>
      <Table
        columns={barOf === undefined ? plain : plain.toSpliced(barOf + 1, 0, bars)}
        rows={shown}
        keyOf={(row) => places.get(row) ?? 0}
        empty="No rows."
      />
    </>
  );
}

/** The first column runs along the chart. Each column of numbers is a line, or several if the second column names them. */
export function SqlChart({ columns, rows: all }: Rows) {
  const measures = [...columns.keys()].filter((index) => index > 0 && holdsNumbers(all, index));
  if (measures.length === 0) {
    return <p class="note">A chart needs a time, a number or a name in the first column, and numbers in another.</p>;
  }
  const xOf = ([x]: Row) => (typeof x === 'string' && ISO_TIME.test(x) ? Date.parse(x) : numberOf(x)) ?? Number.NaN;
  const rows = all.filter(([x]) => x !== null);
  if (rows.length < 2 || rows.map(xOf).some(Number.isNaN))
    return <SqlTable columns={columns} rows={all} barOf={measures[0]} />;

  const xs = [...new Set(rows.map(xOf))].sort((a, b) => a - b);
  const lines = [...groupBy(rows, (row) => (measures.includes(1) ? '' : textOf(row[1])))].flatMap(([name, own]) => {
    const byX = new Map(own.map((row) => [xOf(row), row]));
    const labelOf = (index: number) =>
      [name, (!name || measures.length > 1) && columns[index]].filter(Boolean).join(' ');
    return measures.map((index) => ({ label: labelOf(index), byX, index, repeats: own.length - byX.size }));
  });
  const shown = lines.slice(0, MAX_LINES);
  const isClock = typeof rows[0]?.[0] === 'string' || xs.every(looksLikeUnixMs);
  return (
    <>
      <Warning>
        {lines.length > shown.length && `Not drawn: ${plural(lines.length - shown.length, 'more line')}.`}
      </Warning>
      <Warning>
        {all.length > rows.length && `Not drawn: ${plural(all.length - rows.length, 'row')} with no ${columns[0]}.`}
      </Warning>
      <Warning>
        {shown.some(({ repeats }) => repeats > 0) &&
          `Of rows with the same ${columns[0]}, only the last is drawn. Use GROUP BY.`}
      </Warning>
      <Chart
        label="The result as a chart"
        height={300}
        shape="lines"
        xs={xs}
        xAxis={isClock ? 'clock' : 'number'}
        lines={shown.map(({ label, byX, index }, place) => ({
          label,
          color: colorAt(place),
          values: xs.map((x) => numberOf(byX.get(x)?.[index])),
        }))}
      />
    </>
  );
}
