import { Presets, SingleBar } from 'cli-progress';
import { formatBytes } from '../common/text.js';
import { printable } from './output.js';

/** The bar is drawn on standard error, and only if that is a terminal. */
export function progressBar(file: string, totalBytes: number | undefined): SingleBar {
  const format = totalBytes ? '{bar} {percentage}%  {value} of {total}  {file}' : '{value}  {file}';
  const formatValue = (value: number, _: unknown, type: string) =>
    type === 'percentage' ? String(value) : formatBytes(value);
  const bar = new SingleBar(
    { format, formatValue, clearOnComplete: true, gracefulExit: false },
    Presets.shades_classic,
  );
  bar.start(totalBytes ?? 0, 0, { file: printable(file) });
  return bar;
}
