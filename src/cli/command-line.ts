import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Configuration, SETTINGS_FILE } from '../config/configuration.js';

export interface CommandLine {
  command: string;
  args: string[];
}

/** Runs this installation on the same data and settings, whatever the PATH and the working directory. */
export function ownCommand(subcommand: string, { dataDirectory, file }: Configuration): CommandLine {
  const main = fileURLToPath(new URL('main.js', import.meta.url));
  // A file that is named must exist, and the usual one need not.
  const config = file === join(dataDirectory, SETTINGS_FILE) ? [] : ['--config', file];
  return { command: process.execPath, args: [main, subcommand, '--data', dataDirectory, ...config] };
}

export const wordsOf = ({ command, args }: CommandLine) => [command, ...args];

/** As a Windows program splits its command line. No path there holds a quote, but one may end in a backslash. */
export const windowsWord = (word: string) => (/^[\w-]+$/.test(word) ? word : `"${word.replace(/\\+$/, '$&$&')}"`);
