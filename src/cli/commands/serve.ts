import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { remove } from '../../common/files.js';
import { type ConfigurationOptions, dataDirectoryOf } from '../../config/configuration.js';
import type { Recorder } from '../../recorder/recorder.js';
import { readAddress } from '../../server/address-file.js';
import { ownerLink } from '../../server/owner-cookie.js';
import type { RunningServer } from '../../server/server.js';
import { openInBrowser } from '../browser.js';
import { configOptionsOf, openOrReach } from '../data-directory.js';
import { wholeNumber } from '../options.js';
import { continueOnClosedOutput, inform, print, stopSignal } from '../terminal.js';

/** The options that are not settings. */
interface Extras {
  demo?: boolean;
  open?: boolean;
}

interface Options extends Extras {
  port?: number;
  host?: string;
  token?: string;
  allowMutating?: boolean;
  nats?: string;
  stream?: string;
}

const DEMO_NOTICE = `
  Demo  The raid is simulated: none of it comes from a game, and its data is removed on exit.
        To use other commands on it, give them that folder as --data.`;

/** The variables of the flags that go with --demo. The others could mix in a real source or a cluster. */
const DEMO_VARIABLES = ['AFTERLOG_PORT', 'AFTERLOG_HOST', 'AFTERLOG_TOKEN', 'AFTERLOG_ALLOW_MUTATING_TOOLS'];

function banner({ url, link }: RunningServer, dataDirectory: string): string {
  return `Afterlog is listening on ${url}\n  Open  ${link}\n  MCP   ${url}/mcp\n  Data  ${dataDirectory}`;
}

/** Resolves once the earlier pulls are stored. */
async function playDemo(recorder: Recorder, stop: AbortSignal): Promise<void> {
  const { startDemo } = await import('../../recorder/sources/demo.js');
  const { playing } = await startDemo(recorder, stop);
  playing.catch((error) => inform(`The demo has stopped: ${messageOf(error)}`));
}

async function showRunningRecorder(dataDirectory: string, { open }: Extras): Promise<void> {
  const address = open && readAddress(dataDirectory);
  if (!address) {
    const remedy = 'end it with afterlog stop, or choose another --data';
    throw new AfterlogError('locked', `${dataDirectory} is locked by a running recorder: ${remedy}.`);
  }
  await print(`Afterlog is already running on ${address.url}\n  Open  ${ownerLink(address)}`);
  openInBrowser(ownerLink(address));
}

async function serveUntilStopped(configOptions: ConfigurationOptions, extras: Extras): Promise<void> {
  // A recorder that was started at login may have nowhere to print.
  continueOnClosedOutput();
  const interrupted = stopSignal();
  const recorder = await openOrReach(configOptions);
  if ('isRemote' in recorder) return showRunningRecorder(dataDirectoryOf(configOptions), extras);
  let server: RunningServer | undefined;
  try {
    if (recorder.cluster?.isDetached) throw new AfterlogError('invalid_config', recorder.cluster.status.error ?? '');
    // Loaded here, so that --help and a failed start do not pay for it.
    const { serve } = await import('../../server/server.js');
    server = await serve(recorder);
    const stop = AbortSignal.any([interrupted, server.stopping]);
    if (extras.demo) await playDemo(recorder, stop);
    await print(banner(server, recorder.configuration.dataDirectory) + (extras.demo ? DEMO_NOTICE : ''));
    if (extras.open) openInBrowser(server.link);
    if (!stop.aborted) await once(stop, 'abort');
  } finally {
    await (server ?? recorder).close();
  }
}

export function serveCommand(program: Command): void {
  program
    .command('serve')
    .description('record, and serve MCP and HTTP')
    .option('--open', 'open the dashboard; if a recorder already runs, open its dashboard and exit')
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
    .action(async ({ allowMutating, demo, open, nats: url, stream, ...flags }: Options, command: Command) => {
      const nats = (url ?? stream) === undefined ? undefined : { url, stream };
      const settings = { ...flags, allowMutatingTools: allowMutating, nats };
      if (!demo) return serveUntilStopped({ ...configOptionsOf(command), settings }, { open });
      const data = await mkdtemp(join(tmpdir(), 'afterlog-demo-'));
      const env = Object.fromEntries(DEMO_VARIABLES.map((name) => [name, process.env[name]]));
      await serveUntilStopped({ data, settings, env }, { demo, open }).finally(() => remove(data, { recursive: true }));
    });
}
