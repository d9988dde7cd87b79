import type { Command } from 'commander';
import { AfterlogError } from '../../common/errors.js';
import { hpLeftOf, titleOf } from '../../common/fight-labels.js';
import { LIMITS } from '../../common/limits.js';
import { formatElapsed } from '../../common/text.js';
import type { ToolResult } from '../../tools/catalog.js';
import type { RecorderAccess } from '../access.js';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { wholeNumber } from '../options.js';
import { plural, print, printable, printJson, table } from '../terminal.js';

type Fight = NonNullable<ToolResult<'combat_recording_read'>['encounter']>;
type Breakdown = ToolResult<'combat_breakdown'>;
type Row = Breakdown['rows'][number];
type Death = ToolResult<'combat_deaths'>['deaths'][number];

interface Options {
  json?: boolean;
  trash: boolean;
}

const SHORT_ID_LENGTH = 8;
const MAX_RESULT = { maxBytes: LIMITS.resultBytes };

const PARTS_BESIDE_TOTAL = [
  ['Ticks (est.)', 'estimatedTicks'],
  ['Absorbed', 'absorbed'],
  ['Friendly fire', 'friendlyFire'],
] as const;

const share = (percent: number | undefined) => (percent === undefined ? '' : `${percent.toFixed(1)}%`);
/** A fight of no length has no rate, which is not a rate of 0. */
const rounded = (rate: number | undefined) => (rate === undefined ? '' : Math.round(rate));
// The Swedish locale formats local time in ISO 8601 order.
const localTime = (timestamp: number) =>
  new Date(timestamp).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' });

function outcomeOf({ endedAt, outcome, partialStart, pinned }: Fight): string {
  return [endedAt === undefined ? 'running' : outcome, partialStart && 'partial', pinned && 'pinned']
    .filter(Boolean)
    .join(', ');
}

async function listFights(access: RecorderAccess, { json, trash, ...filter }: Options): Promise<void> {
  const list = await access.call('combat_recording_list', { ...filter, includeTrash: trash, ...MAX_RESULT });
  if (json) return printJson(list);
  if (list.matched === 0)
    return print(
      printable(list.note ?? 'No fights. Record some with afterlog serve, or read a log with afterlog import.'),
    );
  const rows = list.encounters.map((fight) => [
    fight.id.slice(0, SHORT_ID_LENGTH),
    localTime(fight.startedAt),
    fight.pull ?? (fight.trash ? 'trash' : ''),
    formatElapsed(fight.durationMs),
    outcomeOf(fight),
    share(hpLeftOf(fight)),
    fight.deaths,
    titleOf(fight),
    fight.zone ?? '',
  ]);
  const head = ['Id', 'Started', 'Pull', 'Length', 'Outcome', 'Boss HP', 'Deaths', 'Fight', 'Zone'];
  const areNumeric = head.map((title) => ['Pull', 'Boss HP', 'Deaths'].includes(title));
  await print(table(head, rows, areNumeric));
  await print(`\n${rows.length} of ${plural(list.matched, 'fight')}. For one fight's tables: afterlog fights ID`);
}

function metricTable(
  title: string,
  rate: string,
  { rows, unattributed, estimatedTicks = 0 }: Breakdown,
  last: [string, (row: Row) => string],
): string[] {
  if (rows.length === 0 && unattributed === 0) return [];
  const parts = PARTS_BESIDE_TOTAL.filter(([, key]) => rows.some((row) => row[key]));
  const cells = rows.map((row) => [
    row.name ?? row.id,
    [row.job, row.team && `(${row.team})`].filter(Boolean).join(' '),
    row.total,
    rounded(row.combinedPerSecond ?? row.perSecond),
    share(row.percent),
    last[1](row),
    ...parts.map(([, key]) => row[key] ?? 0),
  ]);
  if (unattributed > estimatedTicks) cells.push(['(unattributed)', '', unattributed - estimatedTicks]);
  const head = [title, 'Job', 'Total', rate, 'Share', last[0], ...parts.map(([title]) => title)];
  const areNumeric = head.map((_, column) => column > 1);
  return [table(head, cells, areNumeric)];
}

function causeOf(blow: Death['killingBlow']): string {
  if (blow && blow.lethal !== false) return blow.actionName ?? '';
  return blow?.actionName ? `(no lethal hit; last: ${blow.actionName})` : '(no lethal hit)';
}

function deathTable(deaths: Death[]): string[] {
  const cells = deaths.map(({ id, name, elapsedMs, killerName, killingBlow: blow }) => [
    formatElapsed(elapsedMs),
    name ?? id,
    blow?.amount ?? 0,
    causeOf(blow),
    blow?.sourceName ?? killerName ?? '',
  ]);
  return deaths.length > 0 ? [table(['Death', 'Who', 'Amount', 'Killing blow', 'From'], cells)] : [];
}

async function showFight(access: RecorderAccess, id: string, json: boolean | undefined): Promise<void> {
  const wanted = { encounterId: id === 'last' ? undefined : id, count: 1 };
  const { encounter: fight } = await access.call('combat_recording_read', { ...wanted, ...MAX_RESULT });
  if (!fight) throw new AfterlogError('limit_exceeded', "The fight's summary is too large to read.");
  const fightArgs = { encounterId: fight.id, ...MAX_RESULT };
  const sum = (metric: string) => access.call('combat_breakdown', { ...fightArgs, metric });
  const [damage, healing, taken] = [await sum('damage'), await sum('healing'), await sum('taken')];
  const { deaths } = await access.call('combat_deaths', fightArgs);
  if (json) return printJson({ encounter: fight, damage, healing, taken, deaths });
  const { zone, startedAt, durationMs, bossHpPercent, bosses } = fight;
  const facts = [
    zone,
    localTime(startedAt),
    formatElapsed(durationMs),
    outcomeOf(fight),
    ...(bosses ?? [{ name: 'boss', hpPercent: bossHpPercent }]).map(
      ({ name, hpPercent }) => hpPercent && `${name} at ${hpPercent}%`,
    ),
  ];
  const sections = [
    printable(`${titleOf(fight) || 'Fight'}: ${facts.filter(Boolean).join(', ')}`),
    ...metricTable('Damage', 'DPS', damage, ['Crit', (row) => share(row.critPercent)]),
    ...metricTable('Healing', 'HPS', healing, [
      'Overheal',
      (row) => share(row.overhealPercent) + (row.overhealEstimated ? ' est.' : ''),
    ]),
    ...metricTable('Damage taken', 'DTPS', { ...taken, unattributed: 0 }, ['', () => '']),
    ...deathTable(deaths),
    `Raw figures with pets merged, divided by the whole ${formatElapsed(durationMs)}. DPS and HPS include estimated ticks, and HPS what shields absorbed.`,
  ];
  await print(sections.join('\n\n'));
}

export function fightsCommand(program: Command): void {
  program
    .command('fights')
    .description("list pulls, or print one fight's tables")
    .argument('[id]', "a fight's id or its first characters, or last")
    .option('--zone <text>', "part of the zone's name")
    .option('--name <text>', "part of the fight's name")
    .option('--difficulty <name>', 'such as Heroic, or the number that the game gives it')
    .option('--outcome <outcome>', 'kill, wipe or unknown')
    .option('--actor <text>', 'a player or an enemy who took part')
    .option('--since <time>', 'Unix ms, ISO 8601 (UTC without an offset), today or an age such as 4h')
    .option('--before <time>', 'likewise')
    .option('--no-trash', 'leave out trash')
    .option('--sort <order>', 'newest, oldest, best or longest')
    .option('--count <count>', 'how many to list', wholeNumber, 50)
    .option('--json', 'print JSON')
    .action((id: string | undefined, options: Options, command: Command) =>
      withAccess(configOptionsOf(command), (access) =>
        id ? showFight(access, id, options.json) : listFights(access, options),
      ),
    );
}
