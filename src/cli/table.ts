import { formatCount, printable } from './output.js';

/** Numbers go to the right of their column, and text to the left. */
export function table(head: string[], rows: (string | number)[][]): string {
  const cells = [head, ...rows].map((row) =>
    row.map((cell) => (typeof cell === 'number' ? formatCount(cell) : printable(cell))),
  );
  const columns = head.map((_, column) => ({
    width: cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
    isNumeric: typeof rows[0]?.[column] === 'number',
  }));
  const line = (row: string[]) =>
    columns.map(({ width, isNumeric }, column) => (row[column] ?? '')[isNumeric ? 'padStart' : 'padEnd'](width));
  return cells.map((row) => line(row).join('  ').trimEnd()).join('\n');
}
