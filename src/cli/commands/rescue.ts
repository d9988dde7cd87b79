import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { AfterlogError } from '../../common/errors.js';
import { Configuration } from '../../config/configuration.js';
import { databaseIn, existingConfigOptionsOf, isLocked } from '../data-directory.js';
import { inform, plural, print, printJson } from '../terminal.js';

export function rescueCommand(program: Command): void {
  program
    .command('rescue')
    .description('make a working store of all that is intact in a damaged one')
    .argument('<folder>', 'a new or empty folder, which --data can then open')
    .option('--json', 'print the result as JSON')
    .action(async (folder: string, { json }: { json?: boolean }, command: Command) => {
      const configuration = new Configuration({ ...existingConfigOptionsOf(command), readsDespiteProblem: true });
      const { dataDirectory } = configuration;
      if (!existsSync(databaseIn(dataDirectory))) {
        throw new AfterlogError('not_found', `${databaseIn(dataDirectory)} does not exist: check --data.`);
      }
      if (isLocked(dataDirectory)) {
        throw new AfterlogError('locked', `${dataDirectory} is in use by another Afterlog: stop that one first.`);
      }
      const { rescueDirectory } = await import('../../recorder/rescue.js');
      const directory = resolve(folder);
      const rescued = rescueDirectory(configuration, directory);
      for (const problem of rescued.problems) inform(problem);
      if (json) await printJson({ directory, ...rescued });
      else
        await print(
          `Rescued ${plural(rescued.events, 'event')} and ${plural(rescued.archives, 'archive')} to ${directory}`,
        );
    });
}
