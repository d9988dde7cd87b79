import { open, readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { addAbortSignal, type Readable } from 'node:stream';
import { Presets, SingleBar } from 'cli-progress';
import type { Command } from 'commander';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';
import { formatBytes, utf8Text } from '../../common/text.js';
import { dataDirectoryOf } from '../../config/configuration.js';
import { MAX_PIECE_BYTES } from '../../formats/unwrap.js';
import type { ImportOptions, ImportReport, SurveyReport } from '../../recorder/sources/importer.js';
import { isDatabaseFile } from '../../recorder/upkeep.js';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { wholeNumber } from '../options.js';
import { describeSurvey } from '../survey-text.js';
import {
  complain,
  continueOnClosedOutput,
  inform,
  plural,
  print,
  printable,
  printJson,
  stopSignal,
} from '../terminal.js';
import { expandWildcards } from '../wildcards.js';

type Options = Omit<ImportOptions, 'name'> & { json?: boolean; dryRun?: boolean; source?: string };

/** After Ctrl+C, how long to go on storing what was already taken from a pipe, since that cannot be read again. */
const PIPE_GRACE_MS = 5000;

/** The bar is drawn on standard error, and only if that is a terminal. */
function progressBar(file: string, totalBytes: number | undefined): SingleBar {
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

async function openInput(file: string): Promise<{ stream: Readable; totalBytes?: number; modifiedAt?: number }> {
  if (file === '-') return { stream: process.stdin };
  const handle = await open(file).catch((error) => {
    throw new AfterlogError(
      'not_found',
      codeOf(error) === 'ENOENT' ? 'There is no such file.' : `${messageOf(error)}.`,
    );
  });
  const stats = await handle.stat();
  const modifiedAt = stats.isFile() ? Math.max(0, stats.mtimeMs) : undefined;
  if (!stats.isDirectory())
    return { stream: handle.createReadStream({ highWaterMark: MAX_PIECE_BYTES }), totalBytes: stats.size, modifiedAt };
  await handle.close();
  throw new AfterlogError('invalid_argument', 'This is a folder: name its files, or follow it with a file connector.');
}

function delayed(signal: AbortSignal, delayMs: number): AbortSignal {
  const controller = new AbortController();
  signal.addEventListener('abort', () => setTimeout(() => controller.abort(), delayMs).unref());
  return controller.signal;
}

/** A format file is passed on as its text, since a running recorder may be unable to read the path. */
async function formatOption(nameOrPath: string | undefined): Promise<string | undefined> {
  if (nameOrPath === undefined || !/\.json$|[/\\]/i.test(nameOrPath)) return nameOrPath;
  const text = utf8Text(await readFile(nameOrPath));
  if (text?.includes('{')) return text;
  throw new AfterlogError('invalid_argument', `${nameOrPath} is not a format file: a JSON object, saved as UTF-8.`);
}

async function readInput<Report>(
  read: (bytes: AsyncIterable<Buffer>, options: ImportOptions, signal: AbortSignal) => Promise<Report>,
  file: string,
  options: Options,
  stop: AbortSignal,
): Promise<Report> {
  const { json, dryRun, source = file === '-' ? 'stdin' : file, ...rest } = options;
  const { stream, totalBytes, modifiedAt } = await openInput(file);
  const bar = progressBar(file, totalBytes);
  async function* counted(): AsyncIterable<Buffer> {
    try {
      for await (const chunk of addAbortSignal(stop, stream)) {
        bar.increment(chunk.length);
        yield chunk;
      }
    } catch (error) {
      // Ctrl+C is the normal way to end a live pipe.
      if (!(stop.aborted && file === '-')) throw error;
    }
  }
  const cancel = file === '-' ? delayed(stop, PIPE_GRACE_MS) : stop;
  try {
    return await read(counted(), { ...rest, name: source, fileName: basename(file), modifiedAt }, cancel);
  } catch (error) {
    if (!cancel.aborted) throw error;
    throw new AfterlogError('cancelled', 'Interrupted; import it again to store the rest.');
  } finally {
    bar.stop();
    stream.destroy();
  }
}

function summary(file: string, { format, source, events, skipped, encounters, captures }: ImportReport): string {
  const counts = [
    plural(events, 'event'),
    skipped > 0 && `${skipped} skipped`,
    encounters.length > 0 && plural(encounters.length, 'fight'),
    captures.length > 0 && `${plural(captures.length, 'capture')} (${captures.slice(0, 3).join(', ')})`,
  ];
  return printable(`${file}: ${format}, ${counts.filter(Boolean).join(', ')}${source ? `, as source ${source}` : ''}`);
}

async function report(file: string, result: ImportReport | SurveyReport, json: boolean | undefined): Promise<void> {
  const { problems, notes, skipped } = result;
  if (json) await printJson({ file, ...result });
  else await print('eventCounts' in result ? describeSurvey(file, result) : summary(file, result));
  for (const remark of [...problems, ...notes]) inform(`${file}: ${remark}`);
  if (skipped > problems.length) inform(`${file}: ${skipped - problems.length} more were skipped.`);
  if (result.events === 0 && skipped > 0 && !('eventCounts' in result)) complain(`${file}: Nothing was stored.`);
}

export function importCommand(program: Command): void {
  program
    .command('import')
    .description('store what is new in logs, archives and captures')
    .argument('<files...>', 'the format is found from the content; - is standard input')
    .option('--json', 'print a line of JSON for each file')
    .option('--format <name or file>', 'read them as this format, or by this format file')
    .option('--dry-run', 'show what they hold, and store nothing')
    .option('--source <name>', "default: the file's name")
    .option('--keep-raw', 'keep each original line of a game log as data.raw')
    .option('--year <year>', 'for dates without one (default: the latest that is not in the future)', wholeNumber)
    .option('--time-zone <zone>', "for times without one (default: this machine's; UTC for WoW)")
    .option('--include-lobby', 'keep lobby packets, which hold the login token')
    .option('--live', 'let waits see the events, for input that arrives as things happen')
    .option('--again', 'store a file again even if it was read before')
    .action(async (files: string[], given: Options, command: Command) => {
      const options = { ...given, format: await formatOption(given.format) };
      const stop = stopSignal();
      const configOptions = configOptionsOf(command);
      const dataDirectory = dataDirectoryOf(configOptions);
      continueOnClosedOutput();
      return withAccess(configOptions, async (access) => {
        for (const file of files.flatMap(expandWildcards)) {
          if (stop.aborted) return complain(`Interrupted before ${file}; import again to store the rest.`);
          if (isDatabaseFile(dataDirectory, file)) {
            complain(`${file}: This is the recorder's own database.`);
            continue;
          }
          await readInput<ImportReport | SurveyReport>(
            options.dryRun ? access.survey : access.import,
            file,
            options,
            stop,
          ).then(
            (result) => report(file, result, options.json),
            (error) => complain(`${file}: ${messageOf(error)}`),
          );
        }
      });
    });
}
