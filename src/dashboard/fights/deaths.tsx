import type { RecapRow } from '../../combat/analysis/deaths/recap.js';
import type { Slice } from '../../combat/analysis/fight.js';
import { formatElapsed } from '../../common/text.js';
import { count } from '../format.js';
import { linkWith, numberParam, type PageProps } from '../route.js';
import { Chart, colorAt } from '../ui/chart.js';
import { type Column, Table } from '../ui/table.js';
import { type Death, nameOf } from './fight-data.js';

function causeOf({ killingBlow: blow, note }: Death): string {
  if (!blow) return note ?? 'No hit was recorded just before this death.';
  const facts = [
    `${blow.actionName ?? 'A hit'}${blow.sourceName ? ` from ${blow.sourceName}` : ''} for ${count(blow.amount)}`,
    blow.overkill && `${blow.overkillEstimated ? 'about ' : ''}${count(blow.overkill)} overkill`,
    blow.inferred && 'inferred',
    note,
  ];
  return facts.filter(Boolean).join(' · ');
}

function hpPoints({ recap = [], elapsedMs: diedMs }: Death): [ms: number, hp: number][] {
  const points = recap.flatMap(({ elapsedMs, landedMs, hpBefore, hpAfter }): [number, number][] => {
    if (hpAfter !== undefined) return [[typeof landedMs === 'number' ? landedMs : elapsedMs, hpAfter]];
    return hpBefore === undefined ? [] : [[elapsedMs, hpBefore]];
  });
  return [...points.filter(([ms]) => ms <= diedMs).sort(([a], [b]) => a - b), [diedMs, 0]];
}

function Amount({ type, amount }: RecapRow) {
  if (amount === undefined) return <>{type}</>;
  return type === 'damage' ? <span class="bad">−{count(amount)}</span> : <span class="good">+{count(amount)}</span>;
}

function Recap({ death }: { death: Death }) {
  const points = hpPoints(death);
  const effects = (death.recap ?? []).filter(({ type }) => type !== 'hp').reverse();
  const columns: Column<RecapRow>[] = [
    { title: 'Before', class: 'number', cell: (row) => `${((death.elapsedMs - row.elapsedMs) / 1000).toFixed(1)} s` },
    { title: 'Ability', cell: (row) => row.actionName ?? 'Over time' },
    { title: 'From', class: 'minor', cell: (row) => row.sourceName },
    { title: 'Amount', class: 'number', cell: Amount },
    { title: 'HP after', class: 'number', cell: (row) => count(row.hpAfter) },
    { title: 'Statuses', class: 'wide minor', cell: (row) => <small>{row.victimStatuses?.join(', ')}</small> },
  ];
  return (
    <article aria-label="Death recap">
      <header class="heading">
        <div>
          <h2>
            {nameOf(death)} died at {formatElapsed(death.elapsedMs)}
          </h2>
          <p>{causeOf(death)}</p>
        </div>
      </header>
      {points.length > 1 && (
        <Chart
          label="HP before the death"
          height={130}
          shape="steps"
          xs={points.map(([ms]) => ms)}
          lines={[{ label: 'HP', color: colorAt(2), values: points.map(([, hp]) => hp) }]}
          marks={[{ x: death.elapsedMs }]}
        />
      )}
      <Table columns={columns} rows={effects} keyOf={(row) => effects.indexOf(row)} />
    </article>
  );
}

export function Deaths({ deaths, slice, params }: PageProps & { deaths: Death[]; slice: Slice }) {
  const { fromMs = -Infinity, toMs = Infinity } = slice;
  const shown = [...deaths.entries()].filter(([, { elapsedMs }]) => elapsedMs >= fromMs && elapsedMs <= toMs);
  const [, current] = shown.find(([index]) => index === numberParam(params, 'death')) ?? shown[0] ?? [];
  if (!current) return <p class="note">Nobody died{deaths.length > 0 && ' in this slice'}.</p>;
  return (
    <div class="deaths">
      <nav class="list" aria-label="Deaths">
        {shown.map(([index, death]) => (
          <a key={index} class="item" href={linkWith({ death: index })} aria-current={death === current}>
            <strong>{nameOf(death)}</strong>
            <small>{formatElapsed(death.elapsedMs)}</small>
            <small>{death.killingBlow?.actionName ?? 'Unknown cause'}</small>
          </a>
        ))}
      </nav>
      <Recap death={current} />
    </div>
  );
}
