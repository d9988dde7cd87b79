import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { AfterlogError, messageOf } from '../../events/errors.js';
import { Configuration, type ConfigurationOptions } from '../../recorder/configuration.js';
import { startDemo } from '../../recorder/demo.js';
import { Recorder } from '../../recorder/recorder.js';
import { openOrReach } from '../access.js';
import { placeOf, stopSignal, wholeNumber } from '../options.js';
import { inform, print } from '../output.js';

interface Options {
  port?: number;
  host?: string;
  token?: string;
  allowMutating?: boolean;
  demo?: boolean;
  nats?: string;
  stream?: string;
}

const DEMO_NOTICE = '\n  Demo  The raid is simulated: none of it comes from a game, and its data is removed on exit.';

async function serveUntilStopped(place: ConfigurationOptions, isDemo: boolean): Promise<void> {
  const stop = stopSignal();
  const recorder = await openOrReach(place);
  if (!(recorder instanceof Recorder)) {
    const { dataDirectory } = new Configuration(place);
    throw new AfterlogError(
      'locked',
      `${dataDirectory} is locked by a running recorder: stop it, or choose another --data.`,
    );
  }
  try {
    if (recorder.cluster?.isDetached) throw new AfterlogError('invalid_config', recorder.cluster.status.error ?? '');
    // Loaded here, so that other commands start without it.
    const { serve } = await import('../../server/server.js');
    const server = await serve(recorder);
    const demo = isDemo ? await startDemo(recorder, stop) : undefined;
    const { dataDirectory } = recorder.configuration;
    await print(
      `Afterlog is listening on ${server.url}\n  Open  ${server.link}\n  MCP   ${server.url}/mcp\n  Data  ${dataDirectory}${demo ? DEMO_NOTICE : ''}`,
    );
    demo?.playing.catch((error) => inform(`The demo has stopped: ${messageOf(error)}`));
    if (!stop.aborted) await once(stop, 'abort');
    await server.close();
  } finally {
    await recorder.close();
  }
}

export function serveCommand(program: Command): void {
  program
    .command('serve')
    .description('record, and serve MCP and HTTP')
    .option('--port <port>', 'default: 18778; 0 picks a free one', wholeNumber)
    .option('--host <host>', 'default: 127.0.0.1; anything beyond loopback needs a token')
    .option('--token <token>', 'require this bearer token')
    .option('--allow-mutating', 'offer agents the tools that change settings or discard data')
    .option('--nats <urls>', 'join the cluster on these NATS servers, separated by commas')
    .option('--stream <name>', "the cluster's JetStream stream; default: afterlog")
    .addOption(
      new Option('--demo', 'play a simulated raid into a scratch directory, which is removed afterwards').conflicts([
        'nats',
        'stream',
      ]),
    )
    .action(async ({ allowMutating, demo, nats: url, stream, ...flags }: Options, command: Command) => {
      const nats = (url ?? stream) === undefined ? undefined : { url, stream };
      const settings = { ...flags, allowMutatingTools: allowMutating, nats };
      if (!demo) return serveUntilStopped({ ...placeOf(command), settings }, false);
      const data = await mkdtemp(join(tmpdir(), 'afterlog-demo-'));
      // Nothing of the user's own configuration, so that no real source is mixed in.
      await serveUntilStopped({ data, settings }, true).finally(() => rm(data, { recursive: true, force: true }));
    });
}
