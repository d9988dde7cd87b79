import { once } from 'node:events';
import { codeOf, messageOf } from '../common/errors.js';

let exitOnClosedOutput = true;

/** Exits quietly when a reader such as `head` closes the pipe. */
export function watchOutput(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') complain(`Cannot write the output: ${messageOf(error)}.`);
    if (exitOnClosedOutput) process.exit();
  });
}

/** For a command that must finish its work even if nobody reads its output. */
export function continueOnClosedOutput(): void {
  exitOnClosedOutput = false;
}

/** Escapes control characters: recorded text is untrusted, and must not control the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export async function print(text: string): Promise<void> {
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, 'drain').catch(() => {});
}

/** Also escapes the control characters that `JSON.stringify` leaves. The output parses to the same value. */
export const printJson = (value: unknown) => print(printable(JSON.stringify(value)));

/** Writes to standard error, so that the output can be piped. */
export function inform(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

export function complain(message: string): void {
  inform(`afterlog: ${message}`);
  process.exitCode = 1;
}

export const formatCount = (count: number) => count.toLocaleString('en-US');

export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Aligns numbers right and text left. */
export function table(head: string[], rows: (string | number)[][], areNumeric?: boolean[]): string {
  const cells = [head, ...rows].map((row) =>
    row.map((cell) => (typeof cell === 'number' ? formatCount(cell) : printable(cell))),
  );
  const columns = head.map((_, column) => ({
    width: cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
    isNumeric: areNumeric?.[column] ?? typeof rows[0]?.[column] === 'number',
  }));
  const line = (row: string[]) =>
    columns.map(({ width, isNumeric }, column) => (row[column] ?? '')[isNumeric ? 'padStart' : 'padEnd'](width));
  return cells.map((row) => line(row).join('  ').trimEnd()).join('\n');
}

/** Aborts on the first termination signal, so that the command can stop cleanly. Later signals are ignored. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  // SIGHUP is sent when the terminal closes, on Windows too. SIGBREAK is Ctrl+Break on Windows.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const)
    process.on(signal, () => controller.abort());
  return controller.signal;
}
