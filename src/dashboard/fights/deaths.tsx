import type { RecapRow } from '../../combat/analysis/deaths/recap.js';
import type { Slice } from '../../combat/analysis/fight.js';
import { formatElapsed } from '../../common/text.js';
import { count, plural, seconds } from '../format.js';
import { linkWith, numberParam, type PageProps } from '../route.js';
import { Chart, colorAt } from '../ui/chart.js';
import { LinkButton, Pending, Warning } from '../ui/components.js';
import { type Column, Table } from '../ui/table.js';
import { type Death, type Fight, lastMomentMs, type useDeaths, useFightTool } from './fight-data.js';
import { causeOf, joined, nameOf, namesAmong, TICK_NAME, teamName } from './labels.js';

function explain({ killingBlow: blow, noLethalHit }: Death): string {
  const from = blow?.sourceName ? ` from ${blow.sourceName}` : '';
  const hit =
    blow &&
    `${blow.actionName ?? 'Damage over time'}${from}${blow.instantKill ? ', an instant kill' : ` for ${count(blow.amount)}`}`;
  if (!blow || noLethalHit)
    return `No recorded hit was lethal, as with a fall or a deadly wall.${hit ? ` The last hit, which they survived, was ${hit}.` : ''}`;
  return joined(
    hit,
    blow.overkill &&
      `${blow.overkillEstimated ? '≈' : ''}${count(blow.overkill)} overkill${blow.overkillEstimated ? ' (estimated)' : ''}`,
    blow.inferred && 'inferred: the log does not prove which hit killed',
  );
}

function hpPoints({ recap = [], elapsedMs: diedMs }: Death): [ms: number, hp: number][] {
  const points = recap.flatMap(({ elapsedMs, landedMs, hpBefore, hpAfter }): [number, number][] => {
    if (hpAfter !== undefined) return [[typeof landedMs === 'number' ? landedMs : elapsedMs, hpAfter]];
    return hpBefore === undefined ? [] : [[elapsedMs, hpBefore]];
  });
  return [...points.filter(([ms]) => ms <= diedMs).sort(([a], [b]) => a - b), [diedMs, 0]];
}

function Amount({ type, amount, instantKill, reason }: RecapRow) {
  if (instantKill) return <span class="bad">instant kill</span>;
  if (amount === undefined) return <>{typeof reason === 'string' ? reason : type}</>;
  if (type === 'absorb') return <span class="info">{count(amount)} absorbed</span>;
  return type === 'damage' ? <span class="bad">−{count(amount)}</span> : <span class="good">+{count(amount)}</span>;
}

/** Each recap is asked for alone, so that none is cut to make room for the others. */
function Recap({ fight, index }: { fight: Fight; index: number }) {
  const { data, error } = useFightTool(fight, 'combat_deaths', { offset: index, count: 1 });
  const death = data?.deaths[0];
  if (!death) return <Pending error={error} />;
  const points = hpPoints(death);
  const effects = (death.recap ?? []).filter(({ type }) => type !== 'hp').reverse();
  const hpTitle = death.killingBlow?.hpInPercent ? 'HP %' : 'HP';
  const columns: Column<RecapRow>[] = [
    { title: 'Before', class: 'number', cell: (row) => seconds(death.elapsedMs - row.elapsedMs) },
    { title: 'Ability', cell: (row) => row.actionName ?? TICK_NAME },
    { title: 'From', class: 'minor', cell: (row) => row.sourceName },
    { title: 'Amount', class: 'number', cell: Amount },
    { title: `${hpTitle} after`, class: 'number', cell: (row) => count(row.hpAfter) },
    { title: 'Statuses', class: 'wide statuses', cell: (row) => <small>{row.victimStatuses?.join(', ')}</small> },
  ];
  return (
    <article aria-label="Death recap">
      <header class="heading">
        <div>
          <h2>
            {nameOf(death)} died at {formatElapsed(death.elapsedMs)}
          </h2>
          <p>{explain(death)}</p>
        </div>
        {death.position && (
          <LinkButton changes={{ view: 'replay', at: lastMomentMs(death), follow: death.id }}>
            Replay this death
          </LinkButton>
        )}
      </header>
      {points.length > 1 && (
        <Chart
          label="HP before the death"
          height={130}
          shape="steps"
          xs={points.map(([ms]) => ms)}
          lines={[{ label: hpTitle, color: colorAt(2), values: points.map(([, hp]) => hp) }]}
          marks={[{ x: death.elapsedMs }]}
        />
      )}
      <Table columns={columns} rows={effects} keyOf={(row) => effects.indexOf(row)} />
      <Warning>{death.recapOmitted && `${plural(death.recapOmitted, 'earlier row')} not shown.`}</Warning>
    </article>
  );
}

interface Props extends PageProps {
  fight: Fight;
  deaths: ReturnType<typeof useDeaths>;
  slice: Slice;
}

export function Deaths({
  fight,
  deaths: { data, error },
  slice: { fromMs = -Infinity, toMs = Infinity },
  params,
}: Props) {
  if (!data) return <Pending error={error} />;
  const { deaths, deathCount } = data;
  const shown = [...deaths.entries()].filter(([, { elapsedMs }]) => elapsedMs >= fromMs && elapsedMs <= toMs);
  const [current] = shown.find(([index]) => index === numberParam(params, 'death')) ?? shown[0] ?? [];
  const nameIn = namesAmong(deaths);
  return (
    <>
      <Warning>
        {data.hasMore && `Only the first ${count(deaths.length)} of ${count(deathCount)} deaths are shown.`}
      </Warning>
      {current === undefined ? (
        <p class="note">Nobody died{deaths.length > 0 && ' in this slice'}.</p>
      ) : (
        <div class="deaths">
          <nav class="list" aria-label="Deaths">
            {shown.map(([index, death]) => (
              <a key={index} class="item" href={linkWith({ death: index })} aria-current={index === current}>
                <strong>{nameIn(death)}</strong>
                <small>{formatElapsed(death.elapsedMs)}</small>
                <small>{causeOf(death)}</small>
                <small>{teamName(death.team)}</small>
              </a>
            ))}
          </nav>
          <Recap fight={fight} index={current} />
        </div>
      )}
    </>
  );
}
