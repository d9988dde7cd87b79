import { AfterlogError } from '../common/errors.js';

/** A path from a drive, a share, `.` or `~`, up to a quote. No Windows path can hold one. */
const PATH_BEFORE_QUOTE = /^(?:[\w-]+=)?((?:[a-z]:|[\\~]|\.\.?)(?:\\[^"]*)?)"/i;

/**
 * Windows reads the end of "C:\My Logs\" as a quote inside the word, which then takes in the words after it.
 * PowerShell's Tab key completes a folder in this way. The words after `--` are another program's.
 */
export function refuseEscapedQuotes(words: string[]): void {
  for (const word of words) {
    if (word === '--') return;
    const path = PATH_BEFORE_QUOTE.exec(word)?.[1];
    if (path === undefined) continue;
    const remedy = path.includes('\\') ? `write "${path}" without it` : `write "${path}\\."`;
    throw new AfterlogError('invalid_argument', `Windows misreads a backslash before a closing quote: ${remedy}.`);
  }
}
