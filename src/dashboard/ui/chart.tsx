import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { formatElapsed } from '../../common/text.js';
import { compact, dateOnly, decimal, timeOfDay } from '../format.js';

// Mid-tone colours, which are visible in both the light and the dark theme.
const PALETTE = ['#3f8fe0', '#e8743b', '#2fa885', '#9a72e0', '#d1a320', '#2aa9c4', '#d9609c', '#8590a0'] as const;
export const colorAt = (index: number) => PALETTE[index % PALETTE.length] ?? PALETTE[0];
const MARK_COLOR = '#e5484d';
const FONT_PX = 11;
const fontOf = (px: number) => `${px}px system-ui, sans-serif`;
/** A canvas knows no style sheet, so it is told the theme's colour at each drawing. */
const textColor = () => getComputedStyle(document.body).getPropertyValue('--soft');
const AXIS = {
  stroke: textColor,
  font: fontOf(FONT_PX),
  grid: { stroke: '#8590a022', width: 1 },
  ticks: { show: false },
};
const ELAPSED_STEPS_MS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21_600].map((seconds) => seconds * 1000);
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power));

const X_AXES = {
  /** Milliseconds since a fight began. */
  elapsed: { format: formatElapsed, incrs: ELAPSED_STEPS_MS },
  /** Unix time in milliseconds. uPlot chooses the ticks. */
  clock: { format: (ms: number) => `${dateOnly(ms)} ${timeOfDay(ms)}`, incrs: undefined },
  /** Pull numbers, or the places of rows. */
  whole: { format: decimal, incrs: WHOLE_STEPS },
  number: { format: decimal, incrs: undefined },
};

/** uPlot's table of tick formats: from this step in ms on, the tick, and its second line when the year, month or day turns. */
const CLOCK_TICKS = [
  [28 * 86_400_000, '{MMM}', '\n{YYYY}', null, null, null, null, null, 1],
  [86_400_000, '{D} {MMM}', '\n{YYYY}', null, null, null, null, null, 1],
  [60_000, '{HH}:{mm}', '\n{D} {MMM} {YYYY}', null, '\n{D} {MMM}', null, null, null, 1],
  [1000, '{HH}:{mm}:{ss}', '\n{D} {MMM} {YYYY}', null, '\n{D} {MMM}', null, null, null, 1],
  [1, '{HH}:{mm}:{ss}.{fff}', '\n{D} {MMM} {YYYY}', null, '\n{D} {MMM}', null, null, null, 1],
];

export interface Line {
  label: string;
  color: string;
  /** `null` breaks the line. `undefined` leaves out a point, and the line passes over it. */
  values: (number | null | undefined)[];
  /** For stacked bars: each value plus those below it. */
  tops?: number[];
}

interface Props {
  label: string;
  height: number;
  /** In ascending order. */
  xs: number[];
  /** Default: elapsed. */
  xAxis?: keyof typeof X_AXES;
  formatX?(x: number): string;
  formatY?(y?: number): string;
  lines: Line[];
  /** Default: lines with the area under them shaded. `lines` has no shading, and shows its points where they fit. */
  shape?: 'bars' | 'steps' | 'lines' | 'points';
  marks?: { x: number; label?: string }[];
  slice?: { fromMs?: number; toMs?: number };
  onSlice?(from: number, to: number): void;
  /** A click, with the index of the nearest x. */
  onPick?(index: number): void;
}

function drawMarks(plot: uPlot, { marks = [], slice }: Props): void {
  const { ctx, bbox } = plot;
  const right = bbox.left + bbox.width;
  const pixelOf = (x: number) => Math.min(right, Math.max(bbox.left, plot.valToPos(x, 'x', true)));
  ctx.save();
  if (slice?.fromMs !== undefined || slice?.toMs !== undefined) {
    const [from, to] = [pixelOf(slice.fromMs ?? -Infinity), pixelOf(slice.toMs ?? Infinity)];
    ctx.fillStyle = '#3f8fe026';
    ctx.fillRect(from, bbox.top, to - from, bbox.height);
  }
  Object.assign(ctx, { font: fontOf(FONT_PX * uPlot.pxRatio), textAlign: 'left', textBaseline: 'middle' });
  const radius = 3.5 * uPlot.pxRatio;
  for (const [index, { x, label }] of marks.entries()) {
    const pixel = pixelOf(x);
    Object.assign(ctx, { fillStyle: MARK_COLOR, globalAlpha: 0.45 });
    ctx.fillRect(pixel, bbox.top, uPlot.pxRatio, bbox.height);
    ctx.globalAlpha = 1;
    ctx.beginPath();
    ctx.arc(pixel, bbox.top, radius, 0, 2 * Math.PI);
    ctx.fill();
    const room = pixelOf(marks[index + 1]?.x ?? Infinity) - pixel - 3 * radius;
    ctx.fillStyle = textColor();
    if (label && ctx.measureText(label).width < room) ctx.fillText(label, pixel + 2 * radius, bbox.top);
  }
  ctx.restore();
}

function seriesOf(latest: { current: Props }): uPlot.Series[] {
  const { lines, shape, formatY = decimal } = latest.current;
  const paths = {
    bars: uPlot.paths.bars?.({ size: [0.8, 60] }),
    steps: uPlot.paths.stepped?.({ align: 1 }),
    lines: uPlot.paths.linear?.(),
    points: () => null,
  }[shape ?? 'lines'];
  const showsPoints = { bars: false, steps: false, lines: undefined, points: true }[shape ?? 'bars'];
  return lines.map(({ label, color }, index) => ({
    label,
    stroke: color,
    fill: shape === 'bars' ? color : shape === 'lines' ? undefined : `${color}1c`,
    width: shape === 'bars' ? 0 : 1.5,
    points: { ...(showsPoints !== undefined && { show: showsPoints }), size: shape === 'points' ? 7 : 4, fill: color },
    paths,
    value: (_plot, _value, _series, at) =>
      at === null ? '' : formatY(latest.current.lines[index]?.values[at] ?? undefined),
  }));
}

function optionsOf(latest: { current: Props }, width: number): uPlot.Options {
  const { height, lines, xAxis = 'elapsed', formatY = compact, onSlice } = latest.current;
  const { format, incrs } = X_AXES[xAxis];
  const formatX = (x: number) => (latest.current.formatX ?? format)(x);
  const isClock = xAxis === 'clock';
  function reportSlice(plot: uPlot) {
    const { left, width } = plot.select;
    if (width > 3)
      latest.current.onSlice?.(Math.round(plot.posToVal(left, 'x')), Math.round(plot.posToVal(left + width, 'x')));
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }
  function reportClicks(plot: uPlot) {
    plot.over.addEventListener(
      'click',
      () => typeof plot.cursor.idx === 'number' && latest.current.onPick?.(plot.cursor.idx),
    );
  }
  // Without half a step at each end, the outer bars and points would be cut in two.
  const padded: uPlot.Scale.Range = (_, min, max) => [min - 0.5, max + 0.5];
  return {
    width,
    height,
    ms: 1,
    padding: [10, 28, 0, 0],
    scales: {
      x: { time: isClock, ...(xAxis === 'whole' && { range: padded }) },
      y: { range: (_, min, max) => [Math.min(0, min * 1.05), max < 0 ? 0 : (max || 1) * 1.05] },
    },
    cursor: { y: false, points: { show: false }, drag: { x: onSlice !== undefined, setScale: false } },
    legend: { markers: { width: 0, fill: (_, index) => lines[index - 1]?.color ?? 'transparent' } },
    axes: [
      isClock
        ? { ...AXIS, size: 36, space: 90, values: CLOCK_TICKS }
        : { ...AXIS, size: 24, space: 80, ...(incrs && { incrs }), values: (_, ticks) => ticks.map(formatX) },
      { ...AXIS, size: 52, space: 24, values: (_, ticks) => ticks.map(formatY) },
    ],
    series: [{ label: ' ', value: (_, x) => (x === null ? '' : formatX(x)) }, ...seriesOf(latest)],
    hooks: { init: [reportClicks], draw: [(plot) => drawMarks(plot, latest.current)], setSelect: [reportSlice] },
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
  }, [JSON.stringify([props.shape, props.xAxis, props.lines.map(({ label }) => label)])]);

  useLayoutEffect(() => plot.current?.setData([props.xs, ...props.lines.map((line) => line.tops ?? line.values)]));
  return <figure class="chart" aria-label={props.label} ref={box} />;
}
