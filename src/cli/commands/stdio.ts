import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import type { Command } from 'commander';
import type { ConfigurationOptions } from '../../config/configuration.js';
import { parseModules } from '../../server/mcp/modules.js';
import { Bridge } from '../bridge/bridge.js';
import { type ConnectionOptions, RecorderConnection } from '../bridge/connection.js';
import { Locator } from '../bridge/locator.js';
import { modulesOption } from '../bridge/modules-option.js';
import { configOptionsOf } from '../data-directory.js';

/** How long pending requests may take after the input ends, for a script that pipes its requests in. */
const LAST_ANSWERS_MS = 1500;

/** Serves MCP on standard input and output until the input ends. */
async function bridgeStdio(configOptions: ConfigurationOptions, options: ConnectionOptions): Promise<void> {
  const locator = new Locator(configOptions);
  const transport = new StdioServerTransport();
  const bridge = new Bridge(new RecorderConnection(locator, options), (message) =>
    process.stdout.write(`${JSON.stringify(message)}\n`),
  );
  transport.onmessage = (message) => bridge.receive(message);
  transport.onerror = (error) => {
    const code = error instanceof SyntaxError ? ErrorCode.ParseError : ErrorCode.InvalidRequest;
    void transport.send({
      jsonrpc: '2.0',
      error: { code, message: 'Each line must be one JSON-RPC message of at most 10 MiB.' },
    });
  };
  // The transport closes itself on a line past its limit.
  transport.onclose = () => process.stdin.destroy();
  await transport.start();

  await Promise.race([once(process.stdin, 'end'), once(process.stdin, 'close')]);
  await locator.started();
  await Promise.race([bridge.settled(), setTimeout(LAST_ANSWERS_MS, undefined, { ref: false })]);
  bridge.close();
}

export function stdioCommand(program: Command): void {
  program
    .command('stdio')
    .description('serve MCP on standard input and output, through the running recorder or one that it starts')
    .option('--no-start', 'wait for a recorder instead of starting one')
    .addOption(modulesOption())
    .action(async ({ start, modules }: { start: boolean; modules?: string[] }, command: Command) => {
      await bridgeStdio(configOptionsOf(command), { mayStart: start, modules: parseModules(modules) });
    });
}
