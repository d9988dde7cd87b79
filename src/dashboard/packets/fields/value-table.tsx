import { preciseTime } from '../../format.js';
import { linkWith, navigate, splitList } from '../../route.js';
import { Card, Pending, Warning } from '../../ui/components.js';
import { DraftInput } from '../../ui/inputs.js';
import { type Column, Table } from '../../ui/table.js';
import { moveWithArrows } from '../arrow-keys.js';
import { Pager, pageArgs } from '../pager.js';
import { capitalized, forPeople, NO_PACKET, type Scope, useCaptureTool } from '../scope.js';
import type { PacketFields } from './packet-fields.js';

type Row = { packetId: number; timestamp: string; values: unknown[] };

const textOf = (value: unknown) => (value === null ? '–' : typeof value === 'string' ? value : JSON.stringify(value));

/** A row for each packet that matches: of the typed fields, or else of the saved layout. */
export function ValueTable({ scope, fields: { layoutName, typedLayout } }: { scope: Scope; fields: PacketFields }) {
  const { params, noun, filter } = scope;
  const [layout, where] = [typedLayout ?? layoutName, params.get('where') ?? ''];
  const args = { ...scope.args, ...filter, ...pageArgs(params), layout, where: splitList(where) };
  const { data: result, error } = useCaptureTool(scope, 'network_capture_decode', layout ? args : undefined, {
    follows: true,
  });
  if (!layout)
    return <p class="card note">Type some fields below, or choose a layout, to see them for every {noun}.</p>;
  const data = result && 'columns' in result ? result : undefined;
  const link = (row: Row) => (
    <a
      class="whole-row"
      tabIndex={row === data?.rows[0] ? 0 : -1}
      href={linkWith({ ...NO_PACKET, view: undefined, packet: row.packetId })}
    >
      #{row.packetId}
    </a>
  );
  const columns: Column<Row>[] = [
    { title: capitalized(noun), cell: link },
    { title: 'Time', cell: (row) => preciseTime(Date.parse(row.timestamp)) },
    ...(data?.columns ?? []).map((title, index) => ({
      title,
      class: 'number',
      cell: (row: Row) => <code>{textOf(row.values[index])}</code>,
    })),
  ];
  const actions = (
    <>
      {filter.pattern && <small>With {filter.pattern}</small>}
      <DraftInput
        isSearch
        aria-label="where"
        placeholder={`Where: ${data?.columns[0] ?? 'hp'} < 500`}
        value={where}
        onCommit={(where) => navigate({ where, pages: undefined })}
      />
      <Pager params={params} page={data} />
    </>
  );
  return (
    <Card title={typedLayout ? 'The typed fields' : layout} actions={actions}>
      <Warning>{forPeople(data?.note)}</Warning>
      <Warning>
        {data?.rows.some(({ values }) => values.includes(null)) &&
          `A dash is a field that cannot be read. Choose its ${noun} to see why.`}
      </Warning>
      {data ? (
        // biome-ignore lint/a11y/noStaticElementInteractions: the keys are pressed on the links inside.
        <div class="short" onKeyDown={moveWithArrows}>
          <Table
            key={data.rows[0]?.packetId}
            columns={columns}
            rows={data.rows}
            keyOf={(row) => row.packetId}
            empty={`No ${noun} matches.`}
          />
        </div>
      ) : (
        <Pending error={error} />
      )}
    </Card>
  );
}
