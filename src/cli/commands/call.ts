import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { AfterlogError, messageOf, quote } from '../../events/errors.js';
import { type Data, isData } from '../../events/event.js';
import { withAccess } from '../access.js';
import { placeOf } from '../options.js';
import { complain, printJson } from '../output.js';

function parseObject(word: string): Data {
  try {
    const text = word.startsWith('@')
      ? new TextDecoder().decode(readFileSync(word === '@-' ? 0 : word.slice(1)))
      : word;
    const value: unknown = JSON.parse(text);
    if (isData(value)) return value;
    throw new Error('it is not an object');
  } catch (error) {
    const cause = messageOf(error).replace(/\s+/g, ' ');
    throw new AfterlogError(
      'invalid_argument',
      `Cannot read ${quote(word)} (${cause}): give JSON, key=value or @file.`,
    );
  }
}

/** Values stay text, which the tool reads as the type that it needs. A key given twice makes a list. */
function parseArguments(words: string[]): Data {
  const args = new Map<string, unknown>();
  for (const word of words) {
    const [, key, value] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    if (key) args.set(key, args.has(key) ? [args.get(key), value].flat() : value);
    else for (const entry of Object.entries(parseObject(word))) args.set(...entry);
  }
  return Object.fromEntries(args);
}

export function callCommand(program: Command): void {
  program
    .command('call')
    .description('run a tool and print its result')
    .argument('<tool>')
    .argument('[arguments...]', 'a JSON object, key=value, or @file')
    .action(async (tool: string, words: string[], _: unknown, command: Command) => {
      const args = parseArguments(words);
      await withAccess(placeOf(command), (access) =>
        access.call(tool, args).then(printJson, (thrown) => {
          const { code, message } = AfterlogError.from(thrown);
          complain(`${message} (${code})`);
        }),
      );
    });
}
