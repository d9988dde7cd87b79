#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { messageOf } from '../common/errors.js';
import { VERSION } from '../common/package.js';
import { COMMANDS } from './commands.js';
import { complain, watchOutput } from './output.js';

// Beside a game the cores are busy, and a collection that waits for its helper threads holds up every waiter.
setFlagsFromString('--no-parallel-scavenge');
// Or one backlog convinces V8 that events live long, and from then on it keeps them all until a full collection.
setFlagsFromString('--no-allocation-site-pretenuring');
// On a machine with much memory, V8 would let the heap grow to four times what is alive.
setFlagsFromString('--heap-growing-percent=130');

const program = new Command('afterlog')
  .description('A flight recorder for games and game tools')
  .version(VERSION)
  .option('--data <dir>', "the data directory (default: the platform's)")
  .option('--config <file>', 'the configuration file (default: afterlog.json in the data directory)')
  .configureHelp({ showGlobalOptions: true });

for (const addCommand of COMMANDS) addCommand(program);

watchOutput();
await program.parseAsync().catch((error) => complain(messageOf(error)));
