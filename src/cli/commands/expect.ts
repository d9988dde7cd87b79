import type { Command } from 'commander';
import { type ExpectResult, expectUntilDecided } from '../../client/expect.js';
import { AfterlogError, quote } from '../../common/errors.js';
import { isData } from '../../events/event.js';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { wholeNumber } from '../options.js';
import { print, printable, printJson } from '../terminal.js';
import { parseArguments, parseJsonWord } from '../tool-arguments.js';

/** Room for whole messages and a few hundred failures. */
const RESULT_BYTES = 16_000;

const FAILURES: Record<string, string> = {
  forbidden: 'came, and should be absent',
  late: 'came too late',
  missing: 'was not met in time',
  ended: 'was not met before the run ended',
};

/** Each word is a step, a list of steps or the tool's arguments: as JSON, as the name of a file, or as `key=value`. */
async function readExpectation(words: string[]) {
  const isPair = (word: string) => /^\w+=/.test(word);
  const args = await parseArguments(words.filter(isPair));
  const steps: unknown[] = [];
  for (const word of words.filter((word) => !isPair(word))) {
    const value = await parseJsonWord(/^(\s*[[{@]|'[[{])/.test(word) ? word : `@${word}`, true);
    if (isData(value) && 'steps' in value) Object.assign(args, { ...value, ...args });
    else steps.push(...[value].flat());
  }
  if (steps.length > 0) args.steps = [args.steps ?? [], steps].flat();
  const timeoutMs = args.timeoutMs === undefined ? undefined : Number(args.timeoutMs);
  if (Number.isNaN(timeoutMs)) {
    throw new AfterlogError('invalid_argument', `timeoutMs must be a number, not ${quote(String(args.timeoutMs))}.`);
  }
  return { maxBytes: RESULT_BYTES, ...args, timeoutMs };
}

function eventText({ id, type, subject, data }: { id: number; type?: string; subject?: string; data?: unknown }) {
  return [`event ${id}`, type, subject, data && JSON.stringify(data)].filter(Boolean).join(' ');
}

function* reportLines(result: ExpectResult): Iterable<string> {
  const { verdict, step, reason, nearestMiss, note } = result;
  yield step === undefined ? verdict.toUpperCase() : `${verdict.toUpperCase()} at step ${step}: ${reason}`;
  if ('steps' in result) {
    if (result.key !== undefined) yield `  for ${result.key}`;
    for (const met of result.steps) yield `  step ${met.step} met after ${met.afterMs} ms by ${eventText(met)}`;
    if (result.event) yield `  forbidden: ${eventText(result.event)}`;
  }
  if (nearestMiss) {
    yield `  nearest miss: ${eventText(nearestMiss.event)}`;
    yield `    wanted ${nearestMiss.failed}, got ${JSON.stringify(nearestMiss.actual)}`;
  }
  if ('failures' in result) {
    const { met, failed, pending, unknown = 0, tookMs, failures, moreFailures } = result;
    yield `  ${met} met, ${failed} failed, ${pending} pending, ${unknown} unknown`;
    if (tookMs)
      yield `  time taken in ms: ${Object.entries(tookMs)
        .map((pair) => pair.join(' '))
        .join(', ')}`;
    for (const { key, startId, step, cause, eventId } of failures) {
      const start = [key, startId && `from event ${startId}`].filter(Boolean).join(' ');
      yield `  ${start}: step ${step} ${FAILURES[cause ?? ''] ?? cause}${eventId ? ` (event ${eventId})` : ''}`;
    }
    if (moreFailures) yield `  and ${moreFailures} more`;
  }
  if (note) yield note;
}

export function expectCommand(program: Command): void {
  program
    .command('expect')
    .description('check that events happen in order, and exit with 0 only if they do')
    .argument('<steps...>', 'JSON or a JSON file, with steps or with all the arguments of events_expect')
    .option('--mark <name>', 'from this mark to the next (default: from now)')
    .option('--since <time>', 'from Unix ms, ISO 8601, today or an age such as 5m')
    .option('--after-id <id>', 'from after this event', wholeNumber)
    .option('--by <path>', 'a key that must be equal in all steps')
    .option('--each', 'check every start, not only the first')
    .option('--timeout-ms <ms>', 'how long to wait for a verdict (default: 10000)', wholeNumber)
    .option('--json', 'print the result as JSON')
    .action(async (words: string[], { json, ...flags }: { json?: boolean }, command: Command) => {
      const args = { ...(await readExpectation(words)), ...flags };
      const result = await withAccess(configOptionsOf(command), (access) =>
        expectUntilDecided((repeated) => access.call('events_expect', repeated), args),
      );
      if (result.verdict !== 'met') process.exitCode = 1;
      if (json) await printJson(result);
      else for (const line of reportLines(result)) await print(printable(line));
    });
}
