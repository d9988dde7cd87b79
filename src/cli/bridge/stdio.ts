import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import type { ConfigurationOptions } from '../../config/configuration.js';
import { Bridge } from './bridge.js';
import { Link } from './link.js';
import { Locator } from './locator.js';

/** For a script that pipes in its requests and then reads the answers. A wait that is still parked is given up. */
const LAST_ANSWERS_MS = 1500;

/** Serves MCP on standard input and output until the input ends. */
export async function bridgeStdio(configOptions: ConfigurationOptions, options: { mayStart: boolean }): Promise<void> {
  const locator = new Locator(configOptions);
  const transport = new StdioServerTransport();
  const bridge = new Bridge(new Link(locator, options), (message) =>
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
