import { useLayoutEffect, useState } from 'preact/hooks';
import type { ToolResult } from '../../tools/catalog.js';
import { count, preciseTime } from '../format.js';
import { useTool } from '../queries.js';
import { linkWith, numberParam, type PageProps } from '../route.js';
import { Button, Card, ErrorMessage } from '../ui/components.js';
import { ParamInput } from '../ui/inputs.js';
import { type Column, Table } from '../ui/table.js';

type Packet = Extract<ToolResult<'network_capture_list'>, { packets: unknown }>['packets'][number];

const PAGE_PACKETS = 100;

interface Props extends PageProps {
  sessionId: string;
  filter: object;
  isActive: boolean;
}

export function PacketList({ sessionId, filter, isActive, params }: Props) {
  // The cursor of each page up to this one, for going back.
  const [cursors, setCursors] = useState<number[]>([]);
  useLayoutEffect(() => setCursors([]), [JSON.stringify(filter)]);
  const args = { sessionId, ...filter, afterId: cursors.at(-1), count: PAGE_PACKETS };
  const { data: result, error } = useTool('network_capture_list', args, { everyMs: isActive ? 2000 : undefined });
  const data = result && 'packets' in result ? result : undefined;
  const [chosen, versus] = [numberParam(params, 'packet'), numberParam(params, 'versus')];
  const columns: Column<Packet>[] = [
    {
      title: 'Packet',
      cell: ({ packetId }) => (
        <a
          class="whole-row"
          aria-current={packetId === chosen}
          href={linkWith({ capture: sessionId, packet: packetId })}
        >
          #{packetId}
        </a>
      ),
    },
    { title: 'Time', class: 'minor', cell: (packet) => preciseTime(Date.parse(packet.timestamp)) },
    {
      title: 'Route',
      class: 'minor',
      cell: ({ direction, protocol, from, to }) => direction ?? (from && `${protocol} ${from} → ${to}`),
    },
    {
      title: 'Opcode',
      class: 'wide',
      cell: (packet) => (
        <>
          <code>{packet.opcodeHex ?? '–'}</code> {packet.opcodeName}
        </>
      ),
    },
    { title: 'Bytes', class: 'number', cell: (packet) => count(packet.declaredLength) },
    {
      title: '',
      cell: ({ packetId }) =>
        chosen !== undefined &&
        packetId !== chosen && (
          <a class="above-row" aria-label={`Compare with packet ${packetId}`} href={linkWith({ versus: packetId })}>
            {packetId === versus ? 'Compared' : 'Compare'}
          </a>
        ),
    },
  ];
  const actions = (
    <>
      <ParamInput params={params} name="pattern" hint="Bytes: 01 ?? FF" />
      <Button disabled={cursors.length === 0} onClick={() => setCursors(cursors.slice(0, -1))}>
        Earlier
      </Button>
      <Button disabled={!data?.hasMore} onClick={() => data && setCursors([...cursors, data.lastId])}>
        Later
      </Button>
    </>
  );
  return (
    <Card title="Packets" actions={actions}>
      <ErrorMessage error={error} />
      {data && (
        <div class="short">
          <Table
            key={args.afterId}
            columns={columns}
            rows={data.packets}
            keyOf={(packet) => packet.packetId}
            empty="No packet matches."
          />
        </div>
      )}
    </Card>
  );
}
