import { existsSync } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { AfterlogError } from '../../common/errors.js';
import { freeName, localDate } from '../../common/text.js';
import { dataDirectoryOf } from '../../config/configuration.js';
import { isDatabaseFile } from '../../recorder/upkeep.js';
import { reportAsHtml } from '../../report/html.js';
import { reportAsMarkdown } from '../../report/markdown.js';
import { buildReport, type ReportOptions } from '../../report/report.js';
import { existingConfigOptionsOf, withAccess } from '../data-directory.js';
import { writeOutputFile } from '../export/output-file.js';
import { instant } from '../options.js';
import { inform, stopSignal } from '../terminal.js';

interface Options extends ReportOptions {
  boss?: string;
  format?: string;
  output?: string;
}

const nightOf = (text: string) => (/^(to|yester)day$/i.test(text) ? localDate(instant(text)) : text);

/** A page is of no use on a terminal, so it goes to a new file. */
function defaultOutput(isMarkdown: boolean, dates: string[]): string {
  if (isMarkdown || !process.stdout.isTTY) return '-';
  return `${freeName(`report-${dates.at(-1)}`, '-', (name) => existsSync(`${name}.html`))}.html`;
}

export function reportCommand(program: Command): void {
  program
    .command('report')
    .description('write a night or a boss as an HTML page, or as Markdown')
    .option(
      '--night <date>',
      'such as 2026-03-01, today or yesterday (default, with no other filter: the latest)',
      nightOf,
    )
    .option('--boss <text>', "part of the boss's name")
    .addOption(new Option('--name <text>', 'the same as --boss').conflicts('boss'))
    .option('--difficulty <name>', 'such as Heroic, or the number that the game gives it')
    .option('--zone <text>', "part of the zone's name")
    .option('--since <time>', 'Unix ms, ISO 8601 (UTC without an offset), today or an age such as 4w', instant)
    .option('--before <time>', 'likewise', instant)
    .addOption(
      new Option('--format <format>', "default: the output's extension, or html").choices(['html', 'markdown']),
    )
    .option('-o, --output <file>', 'default: standard output, or report-DATE.html if that is a terminal')
    .option('--anonymise', "replace players' names")
    .action(async ({ boss, format, output, ...options }: Options, command: Command) => {
      const configOptions = existingConfigOptionsOf(command);
      if (output !== undefined && isDatabaseFile(dataDirectoryOf(configOptions), output))
        throw new AfterlogError('invalid_argument', `${output} is the recorder's own database: choose another file.`);
      const report = await withAccess(configOptions, ({ call }) => buildReport(call, { name: boss, ...options }));
      const isMarkdown = format === undefined ? /\.(md|markdown)$/i.test(output ?? '') : format === 'markdown';
      const content = Readable.from([isMarkdown ? reportAsMarkdown(report) : reportAsHtml(report)]);
      const path = output ?? defaultOutput(isMarkdown, report.dates);
      if (path === '-') return pipeline(content, process.stdout, { end: false });
      await writeOutputFile(path, content, stopSignal());
      inform(`Wrote ${path}: ${report.summary}.`);
    });
}
