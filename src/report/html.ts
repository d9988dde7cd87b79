import { damageChart, pullChart } from './charts.js';
import { html, Markup } from './markup.js';
import type { BossSection, Ranking, Report, ReportedPull } from './report.js';
import { STYLE } from './style.js';

/** The rest of a list is folded away. */
const ROWS_SHOWN = 10;
const PULLS_SHOWN = 30;
/** The page runs no script and fetches nothing. */
const CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

function rankingOf({ title, caption, rows }: Ranking): Markup {
  const longest = Math.max(1, ...rows.map(({ value = 0 }) => value));
  const items = rows.map(
    ({ label, detail, figure, value = 0 }) =>
      html`<li style="--bar:${((100 * value) / longest).toFixed(1)}%"><span><bdi>${label}</bdi> <small>${detail}</small></span><b>${figure}</b></li>`,
  );
  const folded = items.splice(items.length > ROWS_SHOWN + 2 ? ROWS_SHOWN : items.length);
  return html`<div><h4>${title}</h4><small>${caption}</small><ol>${items}</ol>${
    folded.length > 0 && html`<details><summary>${folded.length} more</summary><ol>${folded}</ol></details>`
  }</div>`;
}

function pullTable(pulls: ReportedPull[]): Markup {
  const rows = pulls.map(
    ({ number, date, isKill, result, length, lastCast, firstDeath }) =>
      html`<tr><td>${number}<td class="${isKill && 'kill'}">${result}<td>${length}<td>${lastCast}<td>${firstDeath}<td>${date}</tr>\n`,
  );
  return html`<details class="divided"${pulls.length <= PULLS_SHOWN && html` open`}><summary>Every pull</summary>
    <div class="scrolls"><table>
      <thead><tr><th>Pull<th>Result<th>Length<th>Last boss cast<th>First death<th>Night</tr></thead>
      <tbody>${rows}</tbody>
    </table></div></details>`;
}

const rankingsOf = (rankings: Ranking[]) =>
  rankings.length > 0 && html`<div class="rankings">${rankings.map(rankingOf)}</div>`;

function sectionOf({ title, zone, figures, pulls, rankings, bestPull }: BossSection, index: number): Markup {
  return html`<section id="boss-${index + 1}">
    <header><h2>${title}</h2><p>${zone}</p></header>
    <dl>${figures.map(({ label, figure }) => html`<div><dt>${label}</dt><dd>${figure}</dd></div>`)}</dl>
    ${pullChart(pulls)}
    ${rankingsOf(rankings)}
    <h3 class="divided">${bestPull.title}</h3>
    ${damageChart(bestPull.timeline)}
    ${rankingsOf(bestPull.rankings)}
    ${pullTable(pulls)}
  </section>`;
}

/** One page that needs no network and no recorder. */
export function reportAsHtml({ title, dates, summary, bosses, notes }: Report): string {
  const links = bosses.map((boss, index) => html`<a href="#boss-${index + 1}">${boss.title}</a>`);
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title}, ${dates.join(' to ')}</title>
<style>${new Markup(STYLE)}</style>
<header><h1>${title}</h1><p>${dates.join(' to ')}: ${summary}</p>${links.length > 1 && html`<nav>${links}</nav>`}</header>
<main>${bosses.map(sectionOf)}</main>
<footer>${notes.map((note) => html`<p>${note}</p>`)}<small>Written by Afterlog. A break is a time when the boss could not be attacked. DPS and HPS are over the whole pull, and are not rDPS.</small></footer>
</html>
`.html;
}
