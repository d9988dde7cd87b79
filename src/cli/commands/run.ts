import { parse } from 'node:path';
import type { Command } from 'commander';
import { AfterlogError } from '../../common/errors.js';
import { dataDirectoryOf } from '../../config/configuration.js';
import { isName, NAME_RULE } from '../../events/validate.js';
import { ProgramOutput } from '../../recorder/sources/program-output.js';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { EventSender } from '../run/event-sender.js';
import { recordProgram } from '../run/program.js';
import { continueOnClosedOutput, inform } from '../terminal.js';

export function runCommand(program: Command): void {
  program
    .command('run')
    .description('run a program and record its output, its start and its exit')
    .argument('<command...>', 'after --, the program and its arguments')
    .option('--name <name>', "sets a mark of this name, and is the source (default: the program's name, and no mark)")
    .option('--format <name>', 'the format of its output (default: found from the content)')
    .action(async (words: string[], { name, format }: { name?: string; format?: string }, command: Command) => {
      const options = configOptionsOf(command);
      const source = name ?? parse(words[0] ?? '').name;
      if (!isName(source)) throw new AfterlogError('invalid_argument', `--name must be ${NAME_RULE}.`);
      const sender = new EventSender(options, source);
      const output = new ProgramOutput(dataDirectoryOf(options), format, (events) => sender.add(events));
      output.problems.forEach(inform);
      // Before the program starts, so that what it pushes by itself also comes after the mark.
      if (name !== undefined) await withAccess(options, (access) => access.call('events_mark', { name }));
      continueOnClosedOutput();
      process.exitCode = await recordProgram(words, output, sender);
    });
}
