import './sources.css';
import type { SourceStatus } from '../../recorder/status.js';
import type { ToolResult } from '../../tools/catalog.js';
import { count, dateAndTime, plural, size } from '../format.js';
import { useTool } from '../queries.js';
import { linkTo } from '../route.js';
import { Badge, Bar, Card, ErrorMessage } from '../ui/components.js';
import { type Column, numberColumn, Table } from '../ui/table.js';
import { ClientSetup } from './client-setup.js';
import { FirstSteps } from './first-steps.js';
import { Importer } from './importer.js';

type Status = ToolResult<'recorder_status'>;
type Usage = Status['disk']['encounters'] & { name: string };

function State({ connected }: SourceStatus) {
  if (connected === undefined) return '–';
  return <Badge tone={connected ? 'good' : 'bad'}>{connected ? 'Connected' : 'Down'}</Badge>;
}

const SOURCE_COLUMNS: Column<SourceStatus>[] = [
  {
    title: 'Source',
    class: 'wide',
    sortBy: ({ name }) => name,
    cell: ({ name, lastError }) => (
      <>
        <a href={linkTo('live', { sources: name })}>{name}</a>
        {lastError && (
          <p>
            <small class="warn">{lastError}</small>
          </p>
        )}
      </>
    ),
  },
  { title: 'Via', class: 'minor', cell: ({ via }) => via },
  { title: 'State', cell: State },
  numberColumn('Last event', (source) => source.lastEventAt, dateAndTime, 'minor'),
  numberColumn('Stored', (source) => source.stored, count),
  numberColumn('Throttled', (source) => source.throttled, count, 'minor'),
  numberColumn('Rejected', (source) => source.rejected, count, 'minor'),
];

function Storage({ disk, events }: Status) {
  const { maxBytes, maxAgeDays, maxCount } = disk;
  const kinds = Object.entries(disk.kinds).map(([name, usage]) => ({ name, maxAgeDays, ...usage }));
  const all = { name: 'All events', count: events, bytes: disk.eventBytes, maxBytes, maxAgeDays, maxCount };
  const rows: Usage[] = [all, ...kinds, { name: 'Fights', ...disk.encounters }, { name: 'Captures', ...disk.captures }];
  const columns: Column<Usage>[] = [
    {
      title: 'Data',
      cell: ({ name }) => (name in disk.kinds ? <span class="indented">{name}</span> : <strong>{name}</strong>),
    },
    {
      title: 'Count',
      class: 'number',
      cell: (row) => `${count(row.count)}${row.maxCount ? ` of ${count(row.maxCount)}` : ''}`,
    },
    { title: '', class: 'wide minor', cell: (row) => <Bar share={row.bytes / (row.maxBytes ?? maxBytes)} /> },
    {
      title: 'On disk',
      class: 'number',
      cell: (row) =>
        `${row.count > 0 && row.bytes === 0 ? 'not yet compressed' : size(row.bytes)}${row.maxBytes ? ` of ${size(row.maxBytes)}` : ''}`,
    },
    { title: 'Kept for', class: 'number minor', cell: (row) => row.maxAgeDays && plural(row.maxAgeDays, 'day') },
  ];
  return (
    <Card title="Storage" actions={<small>{size(disk.bytes)} total</small>}>
      {disk.error && (
        <p class="problem" role="alert">
          {disk.error}
        </p>
      )}
      <Table columns={columns} rows={rows} keyOf={(row) => row.name} />
    </Card>
  );
}

export function SourcesPage() {
  const { data, error, reload } = useTool('recorder_status', {}, { everyMs: 2000 });
  if (!data) return <ErrorMessage error={error} />;
  return (
    <div class="columns">
      <div class="stack">
        <Card title="Sources" actions={<small>Afterlog {data.version}</small>}>
          <Table columns={SOURCE_COLUMNS} rows={data.sources} keyOf={(source) => source.name} />
          {data.moreSources && <p class="note">And {count(data.moreSources)} more.</p>}
          {data.events === 0 && <FirstSteps />}
        </Card>
        <Storage {...data} />
      </div>
      <div class="stack">
        <Importer onImported={reload} />
        <ClientSetup />
      </div>
    </div>
  );
}
