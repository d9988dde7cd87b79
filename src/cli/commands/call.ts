import type { Command } from 'commander';
import { AfterlogError } from '../../common/errors.js';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { complain, printJson } from '../terminal.js';
import { parseArguments } from '../tool-arguments.js';

export function callCommand(program: Command): void {
  program
    .command('call')
    .description('run a tool and print its result')
    .argument('<tool>')
    .argument('[arguments...]', 'a JSON object, key=value, or @file')
    .action(async (tool: string, words: string[], _: unknown, command: Command) => {
      const args = await parseArguments(words);
      await withAccess(configOptionsOf(command), (access) =>
        access.call(tool, args).then(printJson, (thrown) => {
          const { code, message } = AfterlogError.from(thrown);
          complain(`${message} (${code})`);
        }),
      );
    });
}
