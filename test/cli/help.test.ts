import { Command } from 'commander';
import { expect, it } from 'vitest';
import { COMMANDS } from '../../src/cli/commands.js';

const helpOf = (command) => [
  command.configureHelp({ helpWidth: 120 }).helpInformation(),
  ...command.commands.flatMap(helpOf),
];

// The tools' schemas are frozen the same way, in schemas/tools.json.
it('keeps its commands and flags', async () => {
  const program = new Command('afterlog');
  for (const addCommand of COMMANDS) addCommand(program);
  await expect(helpOf(program).join('\n')).toMatchFileSnapshot('help.txt');
});
