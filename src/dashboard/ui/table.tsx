import { type ComponentChildren, Fragment } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../format.js';
import { Button } from './components.js';

export interface Column<Row> {
  title: string;
  cell(row: Row): ComponentChildren;
  /** Makes the column sortable. Numbers sort in descending order first. */
  sortBy?(row: Row): number | string;
  /** `number`, `wide`, or `minor` for a column that is hidden in a narrow window. */
  class?: string;
}

export function numberColumn<Row>(
  title: string,
  read: (row: Row) => number | undefined,
  format: (value?: number) => string,
  style = '',
): Column<Row> {
  return { title, cell: (row) => format(read(row)), sortBy: (row) => read(row) ?? -1, class: `number ${style}` };
}

interface Props<Row> {
  columns: Column<Row>[];
  rows: Row[];
  keyOf(row: Row): string | number;
  /** The rows shown under a row when it is expanded. */
  childrenOf?(row: Row): Row[] | undefined;
  /** How many more rows belong under a row than `childrenOf` has. */
  omittedOf?(row: Row): number | undefined;
  empty?: string;
}

const compare = (a: number | string, b: number | string) =>
  typeof a === 'number' && typeof b === 'number' ? b - a : String(a).localeCompare(String(b));

export function Table<Row>({ columns, rows, keyOf, childrenOf, omittedOf, empty }: Props<Row>) {
  const [order, setOrder] = useState({ title: '', sign: 1 });
  const [opened, setOpened] = useState<(string | number)[]>([]);
  if (rows.length === 0) return empty ? <p class="note">{empty}</p> : null;

  const sortBy = columns.find(({ title }) => title === order.title)?.sortBy;
  const sorted = (all: Row[]) => (sortBy ? all.toSorted((a, b) => order.sign * compare(sortBy(a), sortBy(b))) : all);
  const startsLargest = rows.some((row) => typeof sortBy?.(row) === 'number');
  const direction = startsLargest === order.sign > 0 ? 'descending' : 'ascending';

  const heading = ({ title, sortBy, class: style }: Column<Row>) => (
    <th key={title} class={style} aria-sort={sortBy && title === order.title ? direction : undefined}>
      {sortBy ? (
        <Button onClick={() => setOrder({ title, sign: title === order.title ? -order.sign : 1 })}>{title}</Button>
      ) : (
        title
      )}
    </th>
  );

  function cells(row: Row, isOpen?: boolean) {
    const toggle = () => setOpened(isOpen ? opened.filter((key) => key !== keyOf(row)) : [...opened, keyOf(row)]);
    return columns.map(({ title, cell, class: style }, index) => (
      <td key={title} class={style}>
        {index === 0 && isOpen !== undefined ? (
          <Button aria-expanded={isOpen} onClick={toggle}>
            {cell(row)}
          </Button>
        ) : (
          cell(row)
        )}
      </td>
    ));
  }

  return (
    <div class="table">
      <table>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>
          {sorted(rows).map((row) => {
            const children = childrenOf?.(row);
            const isOpen = children && opened.includes(keyOf(row));
            const omitted = isOpen ? (omittedOf?.(row) ?? 0) : 0;
            return (
              <Fragment key={keyOf(row)}>
                <tr>{cells(row, isOpen)}</tr>
                {isOpen &&
                  sorted(children).map((child) => (
                    <tr key={keyOf(child)} class="child">
                      {cells(child)}
                    </tr>
                  ))}
                {omitted > 0 && (
                  <tr class="child">
                    <td colSpan={columns.length}>{plural(omitted, 'smaller row')} not shown</td>
                  </tr>
                )}
              </Fragment>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
