import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { AfterlogError, messageOf } from '../../events/errors.js';
import type { ArchiveExport } from '../../recorder/recorder.js';
import { type Access, withAccess } from '../access.js';
import { EXPORTERS, type Exporter, toNdjson } from '../exporters.js';
import { placeOf, withFilter } from '../options.js';

interface Options extends ArchiveExport {
  format?: string;
  output?: string;
  fields?: string;
  afterId?: number;
}

/** Under a temporary name first, so that a failure never leaves half a file or costs an earlier one. */
async function writeFile(path: string, content: ReturnType<Exporter>): Promise<void> {
  const partial = `${path}.part`;
  try {
    await pipeline(content, createWriteStream(partial, { mode: 0o600 }));
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true });
    throw error instanceof AfterlogError ? error : new Error(`Cannot write ${path}: ${messageOf(error)}.`);
  }
}

function contentOf(access: Access, options: Options): ReturnType<Exporter> {
  const { format, output, fields, encounter, capture, anonymise, ...filter } = options;
  if (anonymise && !encounter) throw new AfterlogError('invalid_argument', '--anonymise needs --encounter.');
  if (encounter || capture || format === 'pcapng') {
    if (Object.keys(filter).length > 0 || !(encounter || capture)) {
      throw new AfterlogError(
        'invalid_argument',
        'Name a fight with --encounter or a capture with --capture, without a filter.',
      );
    }
    return access.exportArchive({ encounter, capture, anonymise });
  }
  const extension = extname(output ?? '')
    .slice(1)
    .toLowerCase();
  const exporter = EXPORTERS.get(format ?? (extension === 'md' ? 'markdown' : extension)) ?? toNdjson;
  return exporter({ access, filter, fields: fields?.split(',').map((field) => field.trim()) ?? [] });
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
    .option('--fields <list>', 'for CSV: paths in data that get columns of their own, separated by commas')
    .addOption(
      new Option('--encounter <id>', 'one fight, in a form that imports again').conflicts(['capture', 'format']),
    )
    .option('--anonymise', "with --encounter: replace players' names")
    .option('--capture <id>', 'one capture, as pcapng')
    .action((options: Options, command: Command) =>
      withAccess(placeOf(command), async (access) => {
        const content = contentOf(access, options);
        await (options.output ? writeFile(options.output, content) : pipeline(content, process.stdout, { end: false }));
      }),
    );
}
