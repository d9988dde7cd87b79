import type { CommandLine } from '../own-command.js';

export interface Recipe {
  /** What to do with the text. */
  advice: string;
  text: string;
}

export type Writer = (line: CommandLine, platform: NodeJS.Platform) => Recipe;

export const wordsOf = ({ command, args }: CommandLine) => [command, ...args];

/** As a Windows program splits its command line. No path there holds a quote, but one may end in a backslash. */
export const windowsWord = (word: string) => (/^[\w-]+$/.test(word) ? word : `"${word.replace(/\\+$/, '$&$&')}"`);
