import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { AfterlogError, messageOf } from '../../events/errors.js';
import { withAccess } from '../access.js';
import { EXPORTERS, type Exporter } from '../exporters.js';
import { placeOf, withFilter } from '../options.js';

interface Options {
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

export function exportCommand(program: Command): void {
  withFilter(program.command('export').description('write stored events out, oldest first'))
    .addOption(
      new Option('--format <format>', "default: the output's extension, or ndjson").choices([...EXPORTERS.keys()]),
    )
    .option('-o, --output <file>', 'default: standard output')
    .option('--fields <list>', 'for CSV: paths in data that get columns of their own, separated by commas')
    .action(({ format, output, fields, ...filter }: Options, command: Command) =>
      withAccess(placeOf(command), async (access) => {
        const name =
          format ??
          extname(output ?? '')
            .slice(1)
            .toLowerCase();
        const exporter = EXPORTERS.get(name) ?? EXPORTERS.get('ndjson');
        const content = exporter?.({ access, filter, fields: fields?.split(',').map((field) => field.trim()) ?? [] });
        if (content) await (output ? writeFile(output, content) : pipeline(content, process.stdout, { end: false }));
      }),
    );
}
