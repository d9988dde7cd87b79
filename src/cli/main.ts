#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { AfterlogError } from '../common/errors.js';
import { VERSION } from '../common/package.js';
import { complain, watchOutput } from './terminal.js';
import { refuseEscapedQuotes } from './windows-arguments.js';

// Both flags lower peak memory: see docs/performance.md.
// Without this, one backlog convinces V8 that events live long, and it then keeps them all until a full collection.
setFlagsFromString('--no-allocation-site-pretenuring');
// On a machine with much memory, V8 would let the heap grow to four times what is alive. This allows 2.3 times.
setFlagsFromString('--heap-growing-percent=130');

/**
 * Loads only the command that is named, which is the export `<name>Command` of commands/<name>.ts, so that a command
 * does not pay for the imports of the others. The help and the error for an unknown command need the whole list.
 */
async function loadCommands(name = ''): Promise<((program: Command) => void)[]> {
  const file = new URL(`commands/${encodeURIComponent(name)}.js`, import.meta.url);
  const named = /^[a-z]+$/.test(name) && existsSync(file) && (await import(file.href))[`${name}Command`];
  return named ? [named] : (await import('./commands.js')).COMMANDS;
}

const program = new Command('afterlog')
  .description('A flight recorder for games and game tools')
  .version(VERSION)
  .option('--data <dir>', "the data directory (default: the platform's)")
  .option('--config <file>', 'the configuration file (default: afterlog.json in the data directory)')
  .configureHelp({ showGlobalOptions: true });

watchOutput();
// For --version, this prints and exits before any command is loaded.
const [name] = program.parseOptions(process.argv.slice(2)).operands;
for (const addCommand of await loadCommands(name)) addCommand(program);
try {
  if (process.platform === 'win32') refuseEscapedQuotes(process.argv.slice(2));
  await program.parseAsync();
} catch (error) {
  complain(AfterlogError.from(error).message);
}
