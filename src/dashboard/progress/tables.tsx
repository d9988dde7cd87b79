import { formatElapsed } from '../../common/text.js';
import type { Progress } from '../../report/gather.js';
import { OUTCOME_TONES } from '../fights/heading.js';
import { joined, NO_LETHAL_HIT } from '../fights/labels.js';
import { count, percent } from '../format.js';
import { linkTo, linkWith } from '../route.js';
import { colorAt } from '../ui/chart.js';
import { Badge, Bar, Card } from '../ui/components.js';
import { type Column, numberColumn, Table } from '../ui/table.js';
import { describeCast, describeHp, type Pull } from './bosses.js';

const OUTCOME_NAMES = { kill: 'Kill', wipe: 'Wipe', unknown: 'Ended' };

const elapsed = (ms?: number) => (ms === undefined ? '–' : formatElapsed(ms));

export function WipePoints({ progress: { wipePoints, wipesByBreaks } }: { progress: Progress }) {
  const phaseOf = (breaks = 0) => wipesByBreaks && (breaks > 0 ? `after break ${breaks}` : 'before any break');
  const columns: Column<Progress['wipePoints'][number]>[] = [
    {
      title: "Boss's last cast",
      class: 'wide',
      cell: ({ lastCast, boss, breaks }) => (
        <>
          {describeCast(lastCast) ?? 'No cast seen'} <small>{joined(boss, phaseOf(breaks))}</small>
        </>
      ),
    },
    numberColumn('Time', (row) => row.medianDurationMs, elapsed),
    numberColumn('HP left', (row) => row.medianHpPercent, percent),
    numberColumn('Wipes', (row) => row.wipes, count),
  ];
  return (
    <Card title="Where we wipe">
      <Table columns={columns} rows={wipePoints} keyOf={(row) => wipePoints.indexOf(row)} empty="No wipes." />
      {wipePoints.length > 0 && (
        <p class="note">Time and HP are medians.{wipesByBreaks && ' In a break, the boss is untargetable.'}</p>
      )}
    </Card>
  );
}

export function Nights({ progress: { nights } }: { progress: Progress }) {
  const columns: Column<Progress['nights'][number]>[] = [
    { title: 'Night', sortBy: ({ date }) => date, cell: ({ date }) => <a href={linkWith({ night: date })}>{date}</a> },
    numberColumn('Pulls', (night) => night.pulls, count),
    numberColumn('Kills', (night) => night.kills, count),
    {
      title: 'Best',
      class: 'number',
      cell: (night) => (night.kills > 0 ? 'Kill' : describeHp(night.bestHpPercent, night.boss)),
    },
    numberColumn('Median HP left', (night) => night.medianHpPercent, percent),
    {
      title: '',
      class: 'wide',
      cell: ({ medianHpPercent = 0 }) => <Bar share={medianHpPercent / 100} color={colorAt(1)} />,
    },
  ];
  return (
    <Card title="Nights">
      <Table columns={columns} rows={nights.toReversed()} keyOf={({ bestPull }) => bestPull} />
    </Card>
  );
}

function FirstDeath({ encounterId, firstDeath: death }: Pull) {
  if (!death) return null;
  return (
    <a href={linkTo('fights', { id: encounterId, view: 'deaths' })}>
      {joined(death.name, death.ability ?? NO_LETHAL_HIT, formatElapsed(death.elapsedMs))}
    </a>
  );
}

export function Pulls({ pulls }: { pulls: Pull[] }) {
  const columns: Column<Pull>[] = [
    {
      title: 'Pull',
      sortBy: ({ pull }) => pull,
      cell: ({ pull, encounterId }) => <a href={linkTo('fights', { id: encounterId })}>Pull {pull}</a>,
    },
    { title: 'Night', class: 'minor', cell: ({ date }) => date },
    { title: 'Result', cell: ({ outcome }) => <Badge tone={OUTCOME_TONES[outcome]}>{OUTCOME_NAMES[outcome]}</Badge> },
    {
      ...numberColumn('HP left', (pull) => pull.bossHpPercent, percent),
      cell: (pull) => describeHp(pull.bossHpPercent, pull.boss),
    },
    numberColumn('Length', (pull) => pull.durationMs, elapsed),
    { title: "Boss's last cast", class: 'minor', cell: ({ lastCast }) => describeCast(lastCast) },
    { title: 'First death', class: 'wide', cell: FirstDeath },
  ];
  return (
    <Card title="Pulls">
      <Table columns={columns} rows={pulls.toReversed()} keyOf={({ encounterId }) => encounterId} />
    </Card>
  );
}
