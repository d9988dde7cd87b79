// For a chat, where tables are not drawn and a message is short: the leading rows of each list, and no list of pulls.
import { escapeMarkdown } from '../common/text.js';
import type { BossSection, Ranking, Report } from './report.js';

const ROWS_SHOWN = 5;

/** The escaped colon of a time such as 1:05, which is safe without the backslash that some chats would show. */
const TIME_COLON = /(?<=\b\d+)\\:(?=\d\d(?:,|$))/g;

/** A zero-width space keeps `@everyone` from notifying anyone in a chat that ignores the backslash. */
const text = (value: string) => escapeMarkdown(value).replace(TIME_COLON, ':').replaceAll('@', '@\u200b');

function rankingOf({ title, caption, rows }: Ranking): string {
  const lines = rows
    .slice(0, ROWS_SHOWN)
    .map(({ label, detail, figure }) => `- **${text(label) || '?'}** ${figure}${detail ? ` (${text(detail)})` : ''}`);
  const more = rows.length > ROWS_SHOWN ? [`- and ${rows.length - ROWS_SHOWN} more`] : [];
  return [`**${title}**${caption ? ` · ${caption}` : ''}`, ...lines, ...more].join('\n');
}

function sectionOf({ title, figures, rankings, bestPull }: BossSection): string[] {
  return [
    `## ${text(title)}`,
    figures.map(({ label, figure }) => `${label}: ${text(figure)}`).join(' · '),
    ...rankings.map(rankingOf),
    `### ${text(bestPull.title)}`,
    ...bestPull.rankings.map(rankingOf),
  ];
}

export function reportAsMarkdown({ title, dates, summary, bosses, notes }: Report): string {
  const blocks = [`# ${text(title)}`, `${dates.join(' to ')}: ${summary}`, ...bosses.flatMap(sectionOf)];
  return `${[...blocks, ...notes.map((note) => `*${text(note)}*`)].join('\n\n')}\n`;
}
