import { Argument, type Command } from 'commander';
import { AfterlogError } from '../../common/errors.js';
import { Configuration } from '../../config/configuration.js';
import { autostart } from '../../config/launch/autostart.js';
import { CLIENTS } from '../../config/launch/clients.js';
import { ownCommand } from '../../config/launch/command-line.js';
import { parseModules } from '../../server/mcp/modules.js';
import { modulesOption } from '../bridge/modules-option.js';
import { configOptionsOf } from '../data-directory.js';
import { inform, print } from '../terminal.js';

export function setupCommand(program: Command): void {
  program
    .command('setup')
    .description("print an MCP client's configuration, or a start-at-login entry; it changes nothing")
    .addArgument(new Argument('<client>', 'what to set up').choices([...Object.keys(CLIENTS), 'autostart']))
    .addOption(modulesOption())
    .action(async (name: string, { modules }: { modules?: string[] }, command: Command) => {
      const client = CLIENTS[name];
      if (modules && !client)
        throw new AfterlogError('invalid_argument', '--modules is for MCP clients, not for autostart.');
      const line = ownCommand(client ? 'stdio' : 'serve', new Configuration(configOptionsOf(command)));
      if (modules) line.args.push('--modules', parseModules(modules).join(','));
      const { advice, text } = (client ?? autostart)(line, process.platform);
      inform(advice);
      await print(text);
    });
}
