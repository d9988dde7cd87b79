import { Argument, type Command } from 'commander';
import { Configuration } from '../../config/configuration.js';
import { autostart } from '../../config/launch/autostart.js';
import { CLIENTS } from '../../config/launch/clients.js';
import { ownCommand } from '../../config/launch/command-line.js';
import { configOptionsOf } from '../data-directory.js';
import { inform, print } from '../terminal.js';

export function setupCommand(program: Command): void {
  program
    .command('setup')
    .description("print an MCP client's configuration, or a start-at-login entry; it changes nothing")
    .addArgument(new Argument('<client>', 'what to set up').choices([...Object.keys(CLIENTS), 'autostart']))
    .action(async (name: string, _options: object, command: Command) => {
      const client = CLIENTS[name];
      const line = ownCommand(client ? 'stdio' : 'serve', new Configuration(configOptionsOf(command)));
      const { advice, text } = (client ?? autostart)(line, process.platform);
      inform(advice);
      await print(text);
    });
}
