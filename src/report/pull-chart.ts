// The boss's HP at the end of each pull. Positions are percentages, so the chart fills any width and its text keeps its size.
import { groupBy } from '../common/collections.js';
import { html, type Markup } from './markup.js';
import type { ReportedPull } from './report.js';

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
    return html`${nights.length > 1 && index % 2 === 1 && band}${
      hasLabel && html`<text x="${share(middle)}" y="100%" dy="20" text-anchor="middle">${label}</text>`
    }`;
  });
}

export function pullChart(pulls: ReportedPull[]): Markup | undefined {
  const placed = pulls.flatMap(({ bossHpPercent: hp, ...pull }, index) =>
    hp === undefined ? [] : [{ ...pull, hp, x: (index + 0.5) / pulls.length }],
  );
  if (placed.length < 2) return undefined;
  const grid = GRID_PERCENTS.map(
    (percent) => html`<line class="grid" x2="100%" y1="${heightOf(percent)}" y2="${heightOf(percent)}"/>
      <text x="-8" y="${heightOf(percent)}" dy="4" text-anchor="end">${percent}%</text>`,
  );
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
