import { existsSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { AfterlogError } from '../events/errors.js';
import { parseInstantOrAge } from '../events/time.js';
import { Configuration, type ConfigurationOptions } from '../recorder/configuration.js';

/** Where a command's data and settings are. */
export function placeOf(command: Command): ConfigurationOptions {
  const { data, config } = command.optsWithGlobals<{ data?: string; config?: string }>();
  return { data, config, env: process.env };
}

/** For a command whose success on a mistyped, and so empty, directory would mislead. */
export function existingPlaceOf(command: Command): ConfigurationOptions {
  const place = placeOf(command);
  const { dataDirectory } = new Configuration(place);
  if (existsSync(dataDirectory)) return place;
  throw new AfterlogError('not_found', `Nothing is recorded in ${dataDirectory}, which does not exist: check --data.`);
}

/** An age is counted back once, or it would move on between pages and skip events. */
function instant(text: string): number {
  const time = parseInstantOrAge(text, Date.now());
  if (time !== undefined) return time;
  throw new InvalidArgumentError('It must be Unix ms, ISO 8601 or an age such as 5m.');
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
export function withFilter(command: Command): Command {
  return command
    .option('--types <list>', 'event types, separated by commas', commaList)
    .option('--kinds <list>', 'event kinds', commaList)
    .option('--sources <list>', 'sources', commaList)
    .option('--subject <subject>', 'what the event is about')
    .option('--contains <text>', 'text anywhere in the data, in any case')
    .option('--since <time>', 'Unix ms, ISO 8601 or an age such as 5m', instant)
    .option('--before <time>', 'likewise', instant)
    .option('--where <comparison>', 'such as "amount > 50000"; may be repeated', repeated)
    .option('--after-id <id>', 'only events after this id', wholeNumber);
}

/** Aborts on the first request to stop, so that the command can stop cleanly. Later ones are the same request. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  // SIGHUP is a terminal that closes, also on Windows, where SIGBREAK is Ctrl+Break.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const)
    process.on(signal, () => controller.abort());
  return controller.signal;
}
