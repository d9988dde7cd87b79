import { groupBy, sumOf } from '../../common/collections.js';
import type { Progress } from '../../report/gather.js';
import { callTool, MAX_RESULT } from '../api.js';
import { ALL_ROWS } from '../fights/fight-data.js';
import { nameOf } from '../fights/labels.js';
import { count } from '../format.js';
import { useQuery } from '../queries.js';
import { navigate, type PageProps } from '../route.js';
import { colorAt } from '../ui/chart.js';
import { Bar, Card, Pending } from '../ui/components.js';
import { Select } from '../ui/inputs.js';
import { type Column, numberColumn, Table } from '../ui/table.js';

const SCOPES = [
  ['', 'First death of a pull'],
  ['3', 'First three deaths'],
  ['all', 'All deaths'],
] as const;

interface Tally {
  name: string;
  count: number;
  victims?: Tally[];
}

/** A game can have several ids for one ability, such as one for each of its hits. */
function mergedByName(rows: { id: string; name?: string; total: number; rows?: typeof rows }[]): Tally[] {
  const tallies = [...groupBy(rows, nameOf)].map(([name, same]) => {
    const victims = same.flatMap((row) => row.rows ?? []);
    return {
      name,
      count: sumOf(same, ({ total }) => total),
      victims: victims.length > 0 ? mergedByName(victims) : undefined,
    };
  });
  return tallies.sort((a, b) => b.count - a.count);
}

/** First deaths come with the progress. Any more take a reading of each pull. */
async function loadKillers(
  { firstDeaths, pullList = [] }: Progress,
  scope: string,
  signal: AbortSignal,
): Promise<Tally[]> {
  if (scope === '') return firstDeaths.map(({ ability, ...tally }) => ({ name: ability, ...tally }));
  const args = {
    encounterIds: pullList.map(({ encounterId }) => encounterId),
    metric: 'deaths',
    by: 'ability',
    thenBy: 'actor',
    firstDeaths: scope === 'all' ? undefined : Number(scope),
  };
  return mergedByName((await callTool('combat_breakdown', { ...args, ...ALL_ROWS, ...MAX_RESULT }, signal)).rows);
}

export function Killers({ progress, params }: PageProps & { progress: Progress }) {
  const [scope] = SCOPES.find(([value]) => value === params.get('deaths')) ?? SCOPES[0];
  const key = JSON.stringify([scope, progress.best.encounterId, progress.pulls, progress.durationMs]);
  const { data, error } = useQuery(key, (signal) => loadKillers(progress, scope, signal));
  const most = data?.[0]?.count ?? 0;
  const columns: Column<Tally>[] = [
    { title: 'Killing blow, and whom it killed', class: 'name', cell: ({ name }) => name },
    { title: '', class: 'share', cell: (row) => <Bar share={row.count / most} color={colorAt(1)} /> },
    numberColumn('Deaths', (row) => row.count, count),
  ];
  return (
    <Card
      title="What kills us"
      actions={
        <Select label="Deaths counted" value={scope} options={SCOPES} onChange={(deaths) => navigate({ deaths })} />
      }
    >
      {data ? (
        <Table
          columns={columns}
          rows={data}
          keyOf={({ name }) => name}
          childrenOf={({ victims }) => victims}
          empty="Nobody died."
        />
      ) : (
        <Pending error={error} />
      )}
    </Card>
  );
}
