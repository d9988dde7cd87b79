import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { AfterlogError } from '../../common/errors.js';
import { dataDirectoryOf } from '../../config/configuration.js';
import type { ArchiveExport } from '../../recorder/recorder.js';
import { isDatabaseFile } from '../../recorder/upkeep.js';
import type { RecorderAccess } from '../access.js';
import { existingConfigOptionsOf } from '../data-directory.js';
import { EXPORTERS, type Exporter, toNdjson } from '../export/exporters.js';
import { writeOutputFile } from '../export/output-file.js';
import { withIntactData } from '../intact-data.js';
import { commaList, withFilter } from '../options.js';
import { inform, stopSignal } from '../terminal.js';

interface Options extends ArchiveExport {
  format?: string;
  output?: string;
  fields?: string[];
  afterId?: number;
}

const invalid = (message: string) => new AfterlogError('invalid_argument', message);

function formatOfFile(path = ''): string {
  const extension = extname(path).slice(1).toLowerCase();
  return extension === 'md' ? 'markdown' : extension;
}

function contentOf(access: RecorderAccess, options: Options): ReturnType<Exporter> {
  const { format: named, output, fields, encounter, capture, anonymise, ...filter } = options;
  const format = named ?? formatOfFile(output);
  const isArchive = Boolean(encounter || capture);
  if (anonymise && !encounter) throw invalid('--anonymise needs --encounter.');
  if (fields && (isArchive || format !== 'csv')) throw invalid('--fields is for events as CSV: add --format csv.');
  if (capture && named && named !== 'pcapng') throw invalid('A capture is written as pcapng: leave out --format.');
  if (format === 'pcapng' && !capture) throw invalid('Only a capture is written as pcapng: name one with --capture.');
  if (isArchive && format === 'parquet') throw invalid('Parquet is for the log: choose its events with the filter.');
  if (!isArchive) return (EXPORTERS.get(format) ?? toNdjson)({ access, filter, fields: fields ?? [] });
  if (Object.keys(filter).length > 0) throw invalid('A fight or a capture is written whole: leave out the filter.');
  return access.exportArchive({ encounter, capture, anonymise });
}

/** Fails if nothing is left, so that an empty file is not taken for the store's content. */
async function reportDamage(access: RecorderAccess, damage: string[]): Promise<void> {
  if (damage.length === 0) return;
  for (const problem of damage) inform(problem);
  const { events, disk } = await access.call('recorder_status', {});
  if (events + disk.encounters.count + disk.captures.count === 0) {
    throw new AfterlogError('corrupt_data', 'The store is damaged. No event is intact: restore a backup.');
  }
  inform('The store is damaged, so only what is intact is exported.');
}

export function exportCommand(program: Command): void {
  withFilter(program.command('export').description('write out stored events, a fight or a capture'))
    .addOption(
      new Option('--format <format>', "default: the output's extension, or ndjson").choices([
        ...EXPORTERS.keys(),
        'pcapng',
      ]),
    )
    .option('-o, --output <file>', 'default: standard output')
    .option('--fields <list>', 'for CSV: paths in data that get columns of their own, separated by commas', commaList)
    .addOption(
      new Option('--encounter <id>', 'one fight, in a form that imports again').conflicts(['capture', 'format']),
    )
    .option('--anonymise', "with --encounter: replace players' names")
    .option('--capture <id>', 'one capture, as pcapng')
    .action((options: Options, command: Command) => {
      const configOptions = existingConfigOptionsOf(command);
      const { output = '-' } = options;
      return withIntactData(configOptions, async (access, damage) => {
        await reportDamage(access, damage);
        const content = contentOf(access, options);
        if (output === '-') return pipeline(content, process.stdout, { end: false });
        if (isDatabaseFile(dataDirectoryOf(configOptions), output)) {
          throw invalid(`${output} is the recorder's own database: choose another file.`);
        }
        await writeOutputFile(output, content, stopSignal());
      });
    });
}
