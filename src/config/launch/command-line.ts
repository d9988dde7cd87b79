import { join } from 'node:path';
import { packagePath } from '../../common/package.js';
import { type Configuration, SETTINGS_FILE } from '../configuration.js';

export interface CommandLine {
  command: string;
  args: string[];
}

/** Runs this installation, whatever the PATH and the working directory. */
export const installedCommand = (...args: string[]): CommandLine => ({
  command: process.execPath,
  args: [packagePath('dist/cli/main.js'), ...args],
});

/** Runs this installation on the same data and settings. */
export function ownCommand(subcommand: string, { dataDirectory, file }: Configuration, ...args: string[]): CommandLine {
  // --config requires its file to exist, so it is left out for the default file, which is optional.
  const config = file === join(dataDirectory, SETTINGS_FILE) ? [] : ['--config', file];
  return installedCommand(subcommand, '--data', dataDirectory, ...config, ...args);
}

export const argvOf = ({ command, args }: CommandLine) => [command, ...args];

/** A Windows path cannot contain a quote, but a trailing backslash would escape the closing one. */
const inQuotes = (word: string) => (/^[\w-]+$/.test(word) ? word : `"${word.replace(/\\+$/, '$&$&')}"`);

/** For Command Prompt, which expands `%NAME%` even in quotes and has no escape for it. Quotes in the name prevent that. */
export const quoteForWindows = (word: string) => inQuotes(word).replace(/(?<=%)\w+(?=%)/g, '"$&"');

export const quoteForBatchFile = (word: string) => inQuotes(word).replaceAll('%', '%%');

const quoteForPosix = (word: string) => (/^[\w./:@,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** As it is typed in a POSIX shell, or on Windows in Command Prompt. */
export const shellText = (line: CommandLine, platform: NodeJS.Platform) =>
  argvOf(line)
    .map(platform === 'win32' ? quoteForWindows : quoteForPosix)
    .join(' ');
