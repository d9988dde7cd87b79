import type { Command } from 'commander';
import { LIMITS } from '../../common/limits.js';
import { formatBytes } from '../../common/text.js';
import { Configuration } from '../../config/configuration.js';
import type { ToolResult } from '../../tools/catalog.js';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { plural, print, printable, printJson, table } from '../terminal.js';

type RecorderStatus = ToolResult<'recorder_status'>;

const TYPES_SHOWN = 40;
const AGE_UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

function ago(time: number | undefined, now: number): string {
  if (time === undefined) return 'never';
  const [unit, unitMs] = AGE_UNITS.find(([, ms]) => now - time >= ms) ?? ['s', 1000];
  return `${Math.max(0, Math.floor((now - time) / unitMs))} ${unit} ago`;
}

function diskLines({ events, disk }: RecorderStatus): string[] {
  const usage = (bytes: number, maxBytes?: number) =>
    formatBytes(bytes) + (maxBytes ? ` of ${formatBytes(maxBytes)}` : '');
  return [
    `${plural(events, 'event')}, ${usage(disk.eventBytes, disk.maxBytes)}`,
    `${plural(disk.encounters.count, 'fight')}, ${usage(disk.encounters.bytes, disk.encounters.maxBytes)}`,
    `${plural(disk.captures.count, 'capture')}, ${usage(disk.captures.bytes, disk.captures.maxBytes)}`,
    ...(disk.error ? [printable(`The store is failing: ${disk.error}`)] : []),
  ];
}

function sourceTable({ sources, now }: RecorderStatus): string {
  if (sources.length === 0) return 'Nothing is recorded yet. Import a log, push events, or configure a connector.';
  const rows = sources.map(
    ({ name, via, connected, downSince, lastEventAt, stored, throttled = 0, rejected = 0, lastError = '' }) => {
      const down = downSince === undefined ? 'down' : `down since ${ago(downSince, now)}`;
      const state = connected === undefined ? '' : connected ? 'connected' : down;
      return [name, via, state, ago(lastEventAt, now), stored, throttled, rejected, lastError];
    },
  );
  return table(['Source', 'Via', 'State', 'Last event', 'Received', 'Throttled', 'Rejected', 'Last error'], rows);
}

function typeTable({ types, now }: RecorderStatus): string {
  const rows = types.map(({ type, kind, count, lastSeenAt }) => [type, kind, count, ago(lastSeenAt, now)]);
  const more = rows.length > TYPES_SHOWN ? `\n${rows.length - TYPES_SHOWN} more; --json lists them.` : '';
  return rows.length > 0 ? table(['Type', 'Kind', 'Events', 'Last seen'], rows.slice(0, TYPES_SHOWN)) + more : '';
}

export function statusCommand(program: Command): void {
  program
    .command('status')
    .description('show sources, event types and disk use')
    .option('--json', 'print it as JSON')
    .action(({ json }: { json?: boolean }, command: Command) => {
      const configOptions = configOptionsOf(command);
      const { dataDirectory, file } = new Configuration({ ...configOptions, readsDespiteProblem: true });
      return withAccess(configOptions, async (access) => {
        const status = await access.call('recorder_status', { maxBytes: LIMITS.resultBytes });
        if (json) return printJson({ running: access.isRemote, dataDirectory, ...status });
        const heading = [
          `The recorder is ${access.isRemote ? 'running' : 'not running'}.`,
          `Data      ${dataDirectory}`,
          `Settings  ${file}`,
        ];
        const sections = [heading.join('\n'), diskLines(status).join('\n'), sourceTable(status), typeTable(status)];
        await print(sections.filter(Boolean).join('\n\n'));
      });
    });
}
