import type { ToolResult } from '../../tools/catalog.js';
import { count, plural, size } from '../format.js';
import { Bar, Card, ErrorMessage } from '../ui/components.js';
import { type Column, Table } from '../ui/table.js';

type Status = ToolResult<'recorder_status'>;
type Usage = Status['disk']['encounters'] & { name: string };

export function Storage({ disk, events }: Status) {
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
      <ErrorMessage error={disk.error ? { message: disk.error } : undefined} />
      <Table columns={columns} rows={rows} keyOf={(row) => row.name} />
      {disk.encounters.count + disk.captures.count > 0 && (
        <p class="note">
          Events that are also in a fight or a capture are stored once. They count there and under their kind, but not
          in the size of “All events”.
        </p>
      )}
    </Card>
  );
}
