import { once } from 'node:events';
import type { Command } from 'commander';
import { AfterlogError } from '../../events/errors.js';
import { Configuration } from '../../recorder/configuration.js';
import { Recorder } from '../../recorder/recorder.js';
import { openOrReach } from '../access.js';
import { placeOf, stopSignal, wholeNumber } from '../options.js';
import { print } from '../output.js';

interface Options {
  port?: number;
  host?: string;
  token?: string;
  allowMutating?: boolean;
}

export function serveCommand(program: Command): void {
  program
    .command('serve')
    .description('record, and serve MCP and HTTP')
    .option('--port <port>', 'default: 18778; 0 picks a free one', wholeNumber)
    .option('--host <host>', 'default: 127.0.0.1; anything beyond loopback needs a token')
    .option('--token <token>', 'require this bearer token')
    .option('--allow-mutating', 'offer agents the tools that change settings or discard data')
    .action(async ({ allowMutating, ...settings }: Options, command: Command) => {
      const stop = stopSignal();
      const place = { ...placeOf(command), settings: { ...settings, allowMutatingTools: allowMutating } };
      const recorder = await openOrReach(place);
      if (!(recorder instanceof Recorder)) {
        const { dataDirectory } = new Configuration(place);
        throw new AfterlogError(
          'locked',
          `${dataDirectory} is locked by a running recorder: stop it, or choose another --data.`,
        );
      }
      try {
        // Loaded here, so that other commands start without it.
        const { serve } = await import('../../server/server.js');
        const server = await serve(recorder);
        await print(
          `Afterlog is listening on ${server.url}\n  MCP   ${server.url}/mcp\n  Data  ${recorder.configuration.dataDirectory}`,
        );
        if (!stop.aborted) await once(stop, 'abort');
        await server.close();
      } finally {
        await recorder.close();
      }
    });
}
