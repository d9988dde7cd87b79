import { fullTitleOf } from '../../common/fight-labels.js';
import { formatElapsed } from '../../common/text.js';
import type { Progress } from '../../report/gather.js';
import { callTool, MAX_RESULT } from '../api.js';
import { joined } from '../fights/labels.js';
import { count, percent, plural } from '../format.js';
import { useQuery } from '../queries.js';
import { linkTo, navigate, type PageProps } from '../route.js';
import { Chart, colorAt } from '../ui/chart.js';
import { Card, Pending, Warning } from '../ui/components.js';
import { Select } from '../ui/inputs.js';
import { describeHp, keyOf, type Pull, spanOf } from './bosses.js';
import { Killers } from './killers.js';
import { ReportButtons } from './report-buttons.js';
import { Nights, Pulls, WipePoints } from './tables.js';

interface Props extends PageProps {
  boss: Progress;
  /** In the list of all bosses. */
  place: number;
}

/** The boss with its pulls, over all nights or one. It is asked for by place, since no filter names just one boss. */
function useDetails({ boss, place }: Props, night: string | undefined) {
  const ask = (args: object, signal: AbortSignal) =>
    callTool('combat_progress', { listPulls: true, ...MAX_RESULT, ...args }, signal);
  async function load(signal: AbortSignal) {
    const { bosses, note } = await ask({ offset: place, count: 1 }, signal);
    // If the bosses have changed places meanwhile, the list's next answer brings the new one.
    const whole = bosses.find((found) => keyOf(found) === keyOf(boss));
    if (!whole || night === undefined) return whole && { progress: whole, note };
    const pulls = whole.pullList?.filter(({ date }) => date === night) ?? [];
    const ofNight = (await ask(spanOf(pulls), signal)).bosses;
    const progress = ofNight.find(({ best }) => pulls.some(({ encounterId }) => encounterId === best.encounterId));
    return progress && { progress, note: undefined };
  }
  const subject = JSON.stringify([night]);
  return useQuery(JSON.stringify([subject, place, boss.pulls, boss.durationMs]), load, { subject });
}

function Figures({ progress: { pulls, kills, best, firstKill, durationMs } }: { progress: Progress }) {
  const minutes = Math.round(durationMs / 60_000);
  const bestFigure = firstKill ? formatElapsed(best.durationMs) : describeHp(best.bossHpPercent, best.boss);
  const figures = [
    ['Pulls', count(pulls)],
    ['Kills', count(kills)],
    [
      firstKill ? 'Fastest kill' : 'Best pull',
      <a key="best" href={linkTo('fights', { id: best.encounterId })}>
        {bestFigure}
      </a>,
    ],
    ['First kill', firstKill ? `Pull ${firstKill.pull}` : '–'],
    ['In combat', minutes < 60 ? formatElapsed(durationMs) : `${Math.floor(minutes / 60)} h ${minutes % 60} min`],
  ] as const;
  return (
    <dl class="card figures">
      {figures.map(([label, figure]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

function PullChart({ pulls }: { pulls: Pull[] }) {
  const isKill = ({ outcome }: Pull) => outcome === 'kill';
  const lines = [
    {
      label: 'No kill',
      color: colorAt(1),
      values: pulls.map((pull) => (isKill(pull) || pull.boss ? null : pull.bossHpPercent)),
    },
    {
      label: 'Later boss',
      color: colorAt(3),
      values: pulls.map((pull) => (!isKill(pull) && pull.boss ? pull.bossHpPercent : null)),
    },
    { label: 'Kill', color: colorAt(2), values: pulls.map((pull) => (isKill(pull) ? 0 : null)) },
  ].filter(({ values }) => values.some((value) => typeof value === 'number'));
  if (pulls.length < 2 || lines.length === 0) return null;
  const firstOfNights = pulls.filter((pull, index) => pull.date !== pulls[index - 1]?.date);
  return (
    <Card
      title="Boss HP left, pull by pull"
      actions={<small class="minor">A line starts each night. Click a pull to open it.</small>}
    >
      <Chart
        label="Boss HP left at the end of each pull"
        height={210}
        shape="points"
        xAxis="whole"
        xs={pulls.map(({ pull }) => pull)}
        formatY={(hp) => percent(hp).replace('.0', '')}
        lines={lines}
        marks={firstOfNights.map(({ pull, date }) => ({ x: pull - 0.5, label: date }))}
        onPick={(index) => location.assign(linkTo('fights', { id: pulls[index]?.encounterId }))}
      />
    </Card>
  );
}

export function BossView(props: Props) {
  const { boss, params } = props;
  const dates = [...new Set(boss.nights.map(({ date }) => date))].reverse();
  const night = dates.find((date) => date === params.get('night'));
  const { data, error } = useDetails(props, night);
  const progress: Progress | undefined = data?.progress;
  const pulls = progress?.pullList ?? [];
  const omitted = data?.progress.pullListOmitted;
  return (
    <div class="stack progress">
      <header class="heading">
        <div>
          <h1>{fullTitleOf(boss)}</h1>
          <p>{joined(boss.zone, night ? `Night of ${night}` : plural(boss.nights.length, 'night'))}</p>
        </div>
        <ReportButtons pulls={pulls} night={night}>
          <Select
            label="Night"
            value={night ?? ''}
            options={[['', 'All nights'], ...dates.map((date) => [date, date] as const)]}
            onChange={(night) => navigate({ night })}
          />
        </ReportButtons>
      </header>
      <Warning>
        {params.get('night') &&
          !night &&
          `No pull of this boss is stored for the night of ${params.get('night')}, so all nights are shown.`}
      </Warning>
      <Warning>{omitted && `The chart and the list of pulls leave out the oldest ${count(omitted)}.`}</Warning>
      {!progress && <Pending error={error} />}
      {progress && (
        <>
          <Figures progress={progress} />
          <PullChart pulls={pulls} />
          <div class="pair">
            <Killers progress={progress} params={params} />
            <WipePoints progress={progress} />
          </div>
          {!night && <Nights progress={progress} />}
          <Pulls pulls={pulls} />
          {data?.note && <p class="note">{data.note}</p>}
        </>
      )}
    </div>
  );
}
