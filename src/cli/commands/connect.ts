import { type Command, InvalidArgumentError } from 'commander';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { Configuration } from '../../config/configuration.js';
import { type Candidate, ConnectorSetup } from '../../config/connector-setup.js';
import { CONNECTOR_TYPES } from '../../config/settings.js';
import { usualLogs } from '../../config/usual-logs.js';
import { configOptionsOf } from '../data-directory.js';
import { parseKeyValue } from '../options.js';
import { complain, inform, print, printable } from '../terminal.js';

type Setting = [key: string, value: unknown];

interface Options {
  name?: string;
  match?: string;
  format?: string;
  set?: Setting[];
  env?: Setting[];
  force?: boolean;
  dryRun?: boolean;
}

/** Secrets and names stay text even if they look like numbers. */
const TEXT_KEYS = /^(name|match|format|token|password|user|username)$/;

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

async function connectUsualLogs(setup: ConnectorSetup, options: Options): Promise<void> {
  const logs = usualLogs(process.env);
  if (logs.length === 0) {
    const remedy = 'Name one with "afterlog connect file <folder>", or see docs/connectors.md for live sources.';
    throw new AfterlogError(
      'not_found',
      `No log folder was found where ACT, IINACT, Dalamud, WoW, Minecraft, Unity, Unreal, BepInEx or Source keep theirs. ${remedy}`,
    );
  }
  for (const { name, path, ...settings } of logs) {
    // One log that cannot be read must not keep the others from being added.
    await connect(setup, setup.candidate('file', path, settings, name), options).catch((error) =>
      complain(`${path}: ${messageOf(error)}`),
    );
  }
}

export function connectCommand(program: Command): void {
  program
    .command('connect')
    .description('try a source and add it to the settings; alone, look in the usual log folders')
    .argument('[type]', `one of ${CONNECTOR_TYPES.join(', ')}`)
    .argument('[address]', "a URL or a path (default: the source's usual one)")
    .option('--name <name>', 'the source of its events (default: the type)')
    .option('--match <glob>', 'for a folder: the names of its logs, such as "*.log"')
    .option('--format <name>', 'for a file or folder: the format (default: found from the content)')
    .option('--set <key=value>', 'another setting; may be repeated', settingsOf(typedValue))
    .option(
      '--env <key=VARIABLE>',
      'a secret to read from the environment',
      settingsOf((env) => ({ env })),
    )
    .option('--force', 'save it even if it does not answer now')
    .option('--dry-run', 'only try it')
    .action(async (type: string | undefined, address: string | undefined, options: Options, command: Command) => {
      const { name, match, format, set = [], env = [], dryRun } = options;
      const configuration = new Configuration(configOptionsOf(command));
      const setup = new ConnectorSetup(configuration);
      const given = {
        ...Object.fromEntries([...set, ...env]),
        ...(name && { name }),
        ...(match && { match }),
        ...(format && { format }),
      };
      if (type === undefined) await connectUsualLogs(setup, options);
      else await connect(setup, setup.candidate(type, address, given), options);
      if (!dryRun)
        await print(`A running recorder picks up ${configuration.file} at once; "afterlog serve" starts one.`);
    });
}
