import { type Command, InvalidArgumentError } from 'commander';
import { parseInstantOrAge } from '../common/time.js';

/** Resolves an age to a fixed time once. Resolving it for each page would skip events. */
export function instant(text: string): number {
  const time = parseInstantOrAge(text, Date.now());
  if (time !== undefined) return time;
  throw new InvalidArgumentError('It must be Unix ms, ISO 8601, today or an age such as 5m.');
}

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

export const commaList = (text: string, earlier: string[] = []) => [
  ...earlier,
  ...text.split(',').map((item) => item.trim()),
];
const repeated = (text: string, earlier: string[] = []) => [...earlier, text];

/** Adds the shared filter. The options come out under the names that the tools use. */
export function withFilter(command: Command, { hasCursor = true } = {}): Command {
  command
    .option('--types <list>', 'event types, separated by commas; * stands for any text', commaList)
    .option('--kinds <list>', 'event kinds', commaList)
    .option('--sources <list>', 'sources', commaList)
    .option('--subject <subject>', 'what the event is about')
    .option('--contains <text>', 'text anywhere in the data, in any case')
    .option('--min-level <level>', 'log events of this level or worse, such as warning')
    .option('--since <time>', 'Unix ms, ISO 8601, today or an age such as 5m', instant)
    .option('--before <time>', 'likewise', instant)
    .option('--mark <name>', 'from the latest mark of this name to the next mark')
    .option('--where <comparison>', 'such as "amount > 50000"; may be repeated', repeated);
  return hasCursor ? command.option('--after-id <id>', 'only events after this id', wholeNumber) : command;
}

/** Returns undefined unless the word is `key=value`. */
export function parseKeyValue(word: string): [key: string, value: string] | undefined {
  const [, key, value] = /^(\w+)=(.*)$/s.exec(word) ?? [];
  return key === undefined || value === undefined ? undefined : [key, value];
}
