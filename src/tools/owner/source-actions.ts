import { parse } from 'node:path';
import { z } from 'zod';
import { groupBy, sumOf } from '../../common/collections.js';
import { AfterlogError, messageOf, quote } from '../../common/errors.js';
import { ConnectorSetup, defaultAddress } from '../../config/connector-setup.js';
import { CLIENTS } from '../../config/launch/clients.js';
import { type CommandLine, installedCommand, ownCommand, shellText } from '../../config/launch/command-line.js';
import { CONNECTOR_TYPES } from '../../config/settings.js';
import { usualLogs } from '../../config/usual-logs.js';
import { isDerived } from '../../events/catalog.js';
import { Aggregation } from '../../query/aggregation.js';
import { select } from '../../query/filter.js';
import { parseArguments } from '../arguments.js';
import { queryEvents } from '../events/query-events.js';
import { filter, filterOf, includeImported } from '../parameters.js';
import { type ActionContext, action } from './action.js';

/** Every source with what is still kept of it. A configured connector is listed even if another node runs it. */
async function describeSources({ recorder: { forOwner, configuration } }: ActionContext) {
  const { log, status, encounters } = forOwner;
  const census = await log.census(select({}), { envelope: ['source', 'type'], fields: [] });
  const sent = groupBy(
    census.filter(({ latest }) => !isDerived(latest.type)),
    ({ latest }) => latest.source,
  );
  const fights = groupBy(encounters.list(), ({ summary }) => summary.source);
  const { connectors } = configuration.settings;
  const known = status.sources();
  const elsewhere = connectors.filter(({ name }) => !known.some((source) => source.name === name));
  const all: typeof known = [...known, ...elsewhere.map(({ name, type }) => ({ name, via: type, stored: 0 }))];
  const sources = all.map(({ lastError, ...source }) => {
    const settings = connectors.find(({ name }) => name === source.name);
    const running = status.connectors.find(({ name }) => name === source.name);
    return {
      ...source,
      address: settings && ('path' in settings ? settings.path : settings.url),
      kept: sumOf(sent.get(source.name) ?? [], ({ count }) => count),
      /** Fights outlive their events. */
      fights: fights.get(source.name)?.length ?? 0,
      isInFight: fights.get(source.name)?.some(({ open }) => open) ?? false,
      /** What is wrong now, unlike `lastRejection`, which may be long past. */
      problem: running?.lastError,
      lastRejection: running?.lastError === undefined ? lastError : undefined,
      rejectedInARow: running?.rejectedInARow,
    };
  });
  return { sources };
}

const FILTER_SIGNATURE = { ...queryEvents, input: z.object({ ...filter, includeImported }), aliases: {} };

const newConnector = {
  type: z.string(),
  address: z.string().optional(),
  settings: z.record(z.string(), z.unknown()).optional(),
  /** Save it even if it does not answer now. */
  force: z.boolean().optional(),
};

export const SOURCE_ACTIONS = {
  sources: action({}, (_, context) => describeSources(context)),

  /** Counts by kind the events that came after `afterId`, whatever times they carry. */
  arrivals: action(
    { filter: z.unknown(), afterId: z.int().optional() },
    async ({ filter: given, afterId }, { recorder }) => {
      const { log } = recorder;
      const { lastId } = log;
      const counts = new Aggregation({ groupBy: ['kind'] });
      const selection = select(filterOf(parseArguments(given, FILTER_SIGNATURE)));
      await log.scanColumns(selection, { afterId: afterId ?? lastId, beforeId: lastId + 1 }, (block, rows) =>
        counts.add(block, rows),
      );
      return { lastId, groups: [...counts.groups(0, Infinity)] };
    },
  ),

  /** What can be added: the types of connector, the formats, and the logs on this machine that are not followed yet. */
  sourceChoices: action({}, (_, { recorder: { configuration, importer } }) => {
    const setup = new ConnectorSetup(configuration);
    return {
      types: CONNECTOR_TYPES.map((type) => ({ type, defaultAddress: defaultAddress(type) })),
      formats: importer.formatNames,
      foundLogs: usualLogs(configuration.env)
        .map(({ name, path, ...settings }) => ({
          path,
          settings,
          candidate: setup.candidate('file', path, settings, name),
        }))
        .filter(({ candidate }) => !setup.isConfigured(candidate))
        .map(({ path, settings, candidate }) => ({ path, settings: { ...settings, name: candidate.settings.name } })),
    };
  }),

  addConnector: action(newConnector, async ({ type, address: typed, settings, force }, { recorder }) => {
    const { configuration, audit } = recorder;
    const setup = new ConnectorSetup(configuration);
    // Explorer's "Copy as path" adds quotes. A page has no working directory, so a path counts as in the settings file.
    const address = typed?.trim().replace(/^"(.*)"$/, '$1') || undefined;
    const path = type === 'file' && address ? configuration.resolvePath(address) : undefined;
    const candidate = setup.candidate(type, path ?? address, settings, (path && parse(path).name) || type);
    const { name } = candidate.settings;
    if (setup.isConfigured(candidate)) {
      const remedy = 'Remove it first, or give this one another name.';
      throw new AfterlogError('conflict', `There is already the connector ${quote(name)}. ${remedy}`);
    }
    const probe = await setup.probe(candidate).then(
      (message) => ({ answers: true, message }),
      (error) => ({ answers: false, message: messageOf(error) }),
    );
    const saved = probe.answers || force === true;
    if (saved) {
      setup.save(candidate);
      audit.note('owner', 'changed', 'connectors', `added ${name}`);
    }
    return { name, saved, ...probe };
  }),

  removeConnector: action({ name: z.string() }, ({ name }, { recorder: { configuration, audit } }) => {
    new ConnectorSetup(configuration).remove(name);
    audit.note('owner', 'changed', 'connectors', `removed ${name}`);
    return { name };
  }),

  /** The commands that the dashboard offers, as they must be typed on this machine. */
  commands: action({}, (_, { recorder }) => {
    const typed = (line: CommandLine) => shellText(line, process.platform);
    return {
      shell: process.platform === 'win32' ? 'Command Prompt' : 'a terminal',
      demo: typed(installedCommand('serve', '--demo', '--port', '0')),
      capture: `dumpcap -w - | ${typed(ownCommand('import', recorder.configuration, '-', '--live'))}`,
    };
  }),

  /** What a client or a producer needs to reach this recorder. */
  clientSetups: action({}, (_, { recorder: { configuration } }) => {
    const line = ownCommand('stdio', configuration);
    const clients = Object.entries(CLIENTS).map(([name, write]) => ({ name, ...write(line, process.platform) }));
    return { clients, token: configuration.settings.token };
  }),
};
