// Charts as inline SVG. Positions are percentages, so a chart fills any width and its text keeps its size.
import { groupBy } from '../common/collections.js';
import { formatElapsed } from '../common/text.js';
import { html, type Markup } from './markup.js';
import type { ReportedPull, Timeline } from './report.js';

const GRID_PERCENTS = [100, 75, 50, 25, 0];
/** A label such as 12-31 needs about this share of a phone's width. */
const LABEL_SHARE = 0.16;

const share = (part: number) => `${(100 * part).toFixed(2)}%`;
const heightOf = (hpPercent: number) => share(1 - Math.min(100, Math.max(0, hpPercent)) / 100);

/** Shades every other night, or numbers the pulls of a single night, leaving out labels that would overlap. */
function axisOf(pulls: ReportedPull[]): Markup[] {
  const nights = [...groupBy(pulls, ({ date }) => date)];
  const spans =
    nights.length > 1
      ? nights.map(([date, own]) => ({ label: date.slice(-5), count: own.length }))
      : pulls.map(({ number }) => ({ label: String(number), count: 1 }));
  let [from, labelledAt] = [0, -1];
  return spans.map(({ label, count }, index) => {
    const width = count / pulls.length;
    const middle = from + width / 2;
    const hasLabel = middle - labelledAt >= (LABEL_SHARE * label.length) / 5;
    if (hasLabel) labelledAt = middle;
    const band = html`<rect class="night" x="${share(from)}" width="${share(width)}" height="100%"/>`;
    from += width;
    return html`${nights.length > 1 && index % 2 === 1 && band}${hasLabel && axisLabel(middle, label)}`;
  });
}

const gridLine = (percent: number, label: string) =>
  html`<line class="grid" x2="100%" y1="${heightOf(percent)}" y2="${heightOf(percent)}"/>
    <text x="-8" y="${heightOf(percent)}" dy="4" text-anchor="end">${label}</text>`;

const axisLabel = (x: number, label: string) =>
  html`<text x="${share(x)}" y="100%" dy="20" text-anchor="middle">${label}</text>`;

/** The boss's HP at the end of each pull. */
export function pullChart(pulls: ReportedPull[]): Markup | undefined {
  const placed = pulls.flatMap(({ bossHpPercent: hp, ...pull }, index) =>
    hp === undefined ? [] : [{ ...pull, hp, x: (index + 0.5) / pulls.length }],
  );
  if (placed.length < 2) return undefined;
  const grid = GRID_PERCENTS.map((percent) => gridLine(percent, `${percent}%`));
  let lowest = 100;
  const steps = placed.map(({ hp, x }, index) => {
    const earlier = index === 0 ? hp : lowest;
    lowest = Math.min(earlier, hp);
    return `L${(100 * x).toFixed(2)} ${100 - earlier}V${100 - lowest}`;
  });
  const dots = placed.map(
    ({ number, result, length, isKill, hp, x }) =>
      html`<circle class="${isKill ? 'kill' : 'wipe'}" cx="${share(x)}" cy="${heightOf(hp)}" r="${pulls.length > 60 ? 3 : 4.5}"><title>Pull ${number}: ${result}, ${length}</title></circle>`,
  );
  return html`<figure>
    <figcaption><h3>Boss HP left, pull by pull</h3>
      <small><i class="wipe"></i>no kill <i class="kill"></i>kill <i class="best"></i>best so far</small></figcaption>
    <svg role="img" aria-label="The boss's HP at the end of each pull">${axisOf(pulls)}${grid}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="best" d="M${steps.join('').slice(1)}"/></svg>
      ${dots}</svg>
  </figure>`;
}

const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 2 });

/** The raid's damage through one pull, with its deaths. */
export function damageChart({ durationMs, bucketMs, dps, deaths }: Timeline): Markup | undefined {
  const peak = Math.max(0, ...dps);
  if (dps.length < 2 || peak === 0) return undefined;
  const steps = dps.map((value, index) => {
    const right = Math.min(100, (100 * (index + 1) * bucketMs) / durationMs);
    return `V${(100 - (100 * value) / peak).toFixed(1)}H${right.toFixed(2)}`;
  });
  const marks = deaths.map(({ elapsedMs, label }) => {
    const x = share(Math.min(1, Math.max(0, elapsedMs / durationMs)));
    return html`<line class="death" x1="${x}" x2="${x}" y2="100%"><title>${label}</title></line>`;
  });
  return html`<figure class="low">
    <figcaption><h4>Raid DPS</h4>${marks.length > 0 && html`<small><i class="death"></i>death</small>`}</figcaption>
    <svg role="img" aria-label="The raid's damage per second through the pull">
      ${[100, 50, 0].map((percent) => gridLine(percent, compact.format((peak * percent) / 100)))}
      ${[0, 0.25, 0.5, 0.75, 1].map((x) => axisLabel(x, formatElapsed(x * durationMs)))}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="area" d="M0 100${steps.join('')}V100Z"/></svg>
      ${marks}</svg>
  </figure>`;
}
