import { formatElapsed } from '../common/text.js';
import type { SurveyReport } from '../recorder/sources/importer.js';
import { plural, printable, table } from './terminal.js';

const FIGHTS_SHOWN = 10;

const timeOf = (timestamp: number) => new Date(timestamp).toISOString();

function counts(heading: string, byName: Record<string, number> = {}): string | false {
  const rows = Object.entries(byName);
  return rows.length > 0 && table([heading, 'Events'], rows);
}

function list(heading: string, lines: string[] = []): string | false {
  return lines.length > 0 && [heading, ...lines.map((line) => `  ${printable(line)}`)].join('\n');
}

/** The result of a dry run, for a person. */
export function describeSurvey(file: string, report: SurveyReport): string {
  const { format, events, firstTimestamp, lastTimestamp = 0, fights, samples = [], unmatched } = report;
  const span = firstTimestamp === undefined ? '' : `, from ${timeOf(firstTimestamp)} to ${timeOf(lastTimestamp)}`;
  const sections = [
    printable(`${file}: ${format}, ${plural(events, 'event')}${span}. Nothing was stored.`),
    counts('Type', report.eventCounts),
    counts('Rule', report.ruleCounts),
    list(
      `${plural(fights.length, 'fight')}:`,
      fights
        .slice(0, FIGHTS_SHOWN)
        .map(({ name = '', outcome, durationMs }) => `${formatElapsed(durationMs)} ${outcome} ${name}`),
    ),
    list(
      'Sample events:',
      samples.map(({ type, data }) => `${type} ${JSON.stringify(data)}`),
    ),
    list('Messages that no rule matched, such as:', report.otherMessages),
    list(`${plural(unmatched?.lines ?? 0, 'line')} that no pattern matched, such as:`, unmatched?.examples),
  ];
  return sections.filter(Boolean).join('\n\n');
}
