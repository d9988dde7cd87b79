#!/usr/bin/env node
import { Command } from 'commander';
import { codeOf, messageOf } from '../events/errors.js';
import { VERSION } from '../recorder/version.js';
import { COMMANDS } from './commands.js';
import { complain } from './output.js';

const program = new Command('afterlog')
  .description('A flight recorder for games and game tools')
  .version(VERSION)
  .option('--data <dir>', "the data directory (default: the platform's)")
  .option('--config <file>', 'the configuration file (default: afterlog.json in the data directory)')
  .configureHelp({ showGlobalOptions: true });

for (const addCommand of COMMANDS) addCommand(program);

// A reader such as `head` may leave at any time, which is no failure.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') complain(`Cannot write the output: ${messageOf(error)}.`);
  process.exit();
});

await program.parseAsync().catch((error) => complain(messageOf(error)));
