import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { formatElapsed } from '../../common/text.js';
import { compact } from '../format.js';

// Mid-tone colours, which are visible in both the light and the dark theme.
const PALETTE = ['#3f8fe0', '#e8743b', '#2fa885', '#9a72e0', '#d1a320', '#2aa9c4', '#d9609c', '#8590a0'] as const;
export const colorAt = (index: number) => PALETTE[index % PALETTE.length] ?? PALETTE[0];
const DEATH_COLOR = '#e5484d';
const FONT = '11px system-ui, sans-serif';
const AXIS = { stroke: '#7d8794', font: FONT, grid: { stroke: '#8590a022', width: 1 }, ticks: { show: false } };
const TIME_STEPS_MS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21_600].map((seconds) => seconds * 1000);

export interface Line {
  label: string;
  color: string;
  values: (number | null)[];
  /** For stacked bars: each value plus those below it. */
  tops?: number[];
}

interface Props {
  label: string;
  height: number;
  timesMs: number[];
  formatTime?(ms: number): string;
  lines: Line[];
  shape?: 'bars' | 'steps';
  deathsMs?: number[];
  slice?: { fromMs?: number; toMs?: number };
  onSlice?(fromMs: number, toMs: number): void;
}

function drawMarks(plot: uPlot, { deathsMs = [], slice }: Props): void {
  const { ctx, bbox } = plot;
  const xOf = (ms: number) => Math.min(bbox.left + bbox.width, Math.max(bbox.left, plot.valToPos(ms, 'x', true)));
  ctx.save();
  if (slice?.fromMs !== undefined && slice.toMs !== undefined) {
    ctx.fillStyle = '#3f8fe026';
    ctx.fillRect(xOf(slice.fromMs), bbox.top, xOf(slice.toMs) - xOf(slice.fromMs), bbox.height);
  }
  ctx.fillStyle = DEATH_COLOR;
  for (const x of deathsMs.map(xOf)) {
    ctx.globalAlpha = 0.45;
    ctx.fillRect(x, bbox.top, uPlot.pxRatio, bbox.height);
    ctx.globalAlpha = 1;
    ctx.beginPath();
    ctx.arc(x, bbox.top, 3.5 * uPlot.pxRatio, 0, 2 * Math.PI);
    ctx.fill();
  }
  ctx.restore();
}

function optionsOf(latest: { current: Props }, width: number): uPlot.Options {
  const { height, lines, shape, formatTime = formatElapsed, onSlice } = latest.current;
  const paths =
    shape && { bars: uPlot.paths.bars?.({ size: [0.8] }), steps: uPlot.paths.stepped?.({ align: 1 }) }[shape];
  const series = lines.map(
    ({ label, color }, index): uPlot.Series => ({
      label,
      stroke: color,
      fill: shape === 'bars' ? color : `${color}1c`,
      width: shape === 'bars' ? 0 : 1.5,
      points: { show: false },
      ...(paths && { paths }),
      value: (_plot, _value, _series, at) =>
        at === null ? '' : compact(latest.current.lines[index]?.values[at] ?? undefined),
    }),
  );
  function reportSlice(plot: uPlot) {
    const { left, width } = plot.select;
    if (width > 3)
      latest.current.onSlice?.(Math.round(plot.posToVal(left, 'x')), Math.round(plot.posToVal(left + width, 'x')));
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }
  return {
    width,
    height,
    padding: [10, 28, 0, 0],
    scales: { x: { time: false }, y: { range: (_, _min, max) => [0, (max || 1) * 1.05] } },
    cursor: { y: false, points: { show: false }, drag: { x: onSlice !== undefined, setScale: false } },
    legend: { markers: { width: 0, fill: (_, index) => lines[index - 1]?.color ?? 'transparent' } },
    axes: [
      { ...AXIS, size: 24, space: 80, incrs: TIME_STEPS_MS, values: (_, ticks) => ticks.map(formatTime) },
      { ...AXIS, size: 48, space: 24, values: (_, ticks) => ticks.map(compact) },
    ],
    series: [{ label: ' ', value: (_, ms) => (ms === null ? '' : formatTime(ms)) }, ...series],
    hooks: { draw: [(plot) => drawMarks(plot, latest.current)], setSelect: [reportSlice] },
  };
}

export function Chart(props: Props) {
  const box = useRef<HTMLElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const created = new uPlot(optionsOf(latest, element.clientWidth), undefined, element);
    const resizing = new ResizeObserver(() => created.setSize({ width: element.clientWidth, height: props.height }));
    resizing.observe(element);
    plot.current = created;
    return () => {
      resizing.disconnect();
      created.destroy();
    };
  }, [props.lines.map(({ label }) => label).join('\n')]);

  useLayoutEffect(() => plot.current?.setData([props.timesMs, ...props.lines.map((line) => line.tops ?? line.values)]));
  return <figure class="chart" aria-label={props.label} ref={box} />;
}
