import { type Command, InvalidArgumentError } from 'commander';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { Configuration } from '../../config/configuration.js';
import { type Candidate, ConnectorSetup, usualFolders } from '../../config/connector-setup.js';
import { CONNECTOR_TYPES } from '../../config/settings.js';
import { configOptionsOf } from '../data-directory.js';
import { parseKeyValue } from '../options.js';
import { inform, print, printable } from '../terminal.js';

type Setting = [key: string, value: unknown];

interface Options {
  name?: string;
  set?: Setting[];
  env?: Setting[];
  force?: boolean;
  dryRun?: boolean;
}

/** Secrets and names stay text even if they look like numbers. */
const TEXT_KEYS = /^(name|token|password|user|username)$/;

function typedValue(text: string, key: string): unknown {
  try {
    return TEXT_KEYS.test(key) ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

const settingsOf =
  (read: (text: string, key: string) => unknown) =>
  (pair: string, earlier: Setting[] = []): Setting[] => {
    const [key, text] = parseKeyValue(pair) ?? [];
    if (key === undefined || text === undefined) throw new InvalidArgumentError('Write it as key=value.');
    return [...earlier, [key, read(text, key)]];
  };

async function connect(setup: ConnectorSetup, candidate: Candidate, { force, dryRun }: Options): Promise<void> {
  try {
    await print(printable(await setup.probe(candidate)));
  } catch (error) {
    if (force) inform(messageOf(error));
    else throw new AfterlogError('upstream_failed', `${messageOf(error)} Nothing was saved; --force saves it anyway.`);
  }
  if (dryRun) return;
  setup.save(candidate);
  await print(printable(`Saved as "${candidate.settings.name}".`));
}

async function connectUsualFolders(setup: ConnectorSetup, options: Options): Promise<void> {
  const folders = usualFolders(process.env);
  if (folders.length === 0) {
    const remedy = 'Name one with "afterlog connect file <folder>", or see docs/connectors.md for live sources.';
    throw new AfterlogError('not_found', `No log folder of ACT, IINACT, XIVLauncher or WoW was found. ${remedy}`);
  }
  for (const { name, path } of folders) await connect(setup, setup.candidate('file', path, {}, name), options);
}

export function connectCommand(program: Command): void {
  program
    .command('connect')
    .description('try a source and add it to the settings; alone, look in the usual log folders')
    .argument('[type]', `one of ${CONNECTOR_TYPES.join(', ')}`)
    .argument('[address]', "a URL or a path (default: the source's usual one)")
    .option('--name <name>', 'the source of its events (default: the type)')
    .option('--set <key=value>', 'another setting; may be repeated', settingsOf(typedValue))
    .option(
      '--env <key=VARIABLE>',
      'a secret to read from the environment',
      settingsOf((env) => ({ env })),
    )
    .option('--force', 'save it even if it does not answer now')
    .option('--dry-run', 'only try it')
    .action(async (type: string | undefined, address: string | undefined, options: Options, command: Command) => {
      const { name, set = [], env = [], dryRun } = options;
      const configuration = new Configuration(configOptionsOf(command));
      const setup = new ConnectorSetup(configuration);
      const given = { ...Object.fromEntries([...set, ...env]), ...(name && { name }) };
      if (type === undefined) await connectUsualFolders(setup, options);
      else await connect(setup, setup.candidate(type, address, given), options);
      if (!dryRun)
        await print(`A running recorder picks up ${configuration.file} at once; "afterlog serve" starts one.`);
    });
}
