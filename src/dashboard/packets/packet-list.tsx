import { useLayoutEffect, useState } from 'preact/hooks';
import type { Labeler } from '../../tools/packets/labels.js';
import { count, preciseTime } from '../format.js';
import { useTool } from '../queries.js';
import { linkWith, numberIn, type PageProps } from '../route.js';
import { ParamInput } from '../ui/param-input.js';
import { Card, Problem } from '../ui/parts.js';
import { type Column, Table } from '../ui/table.js';

export type Packet = ReturnType<Labeler['packet']>;

const PAGE_PACKETS = 100;

interface Props extends PageProps {
  sessionId: string;
  filter: object;
  isActive: boolean;
}

export function PacketList({ sessionId, filter, isActive, params }: Props) {
  // Where each page on the way to this one began.
  const [trail, setTrail] = useState<number[]>([]);
  useLayoutEffect(() => setTrail([]), [JSON.stringify(filter)]);
  const args = { sessionId, ...filter, afterId: trail.at(-1), count: PAGE_PACKETS };
  const { data, error } = useTool<{ packets: Packet[]; hasMore: boolean; lastId: number }>(
    'network_capture_list',
    args,
    isActive ? 2000 : undefined,
  );
  const [chosen, versus] = [numberIn(params, 'packet'), numberIn(params, 'versus')];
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
      <button type="button" disabled={trail.length === 0} onClick={() => setTrail(trail.slice(0, -1))}>
        Earlier
      </button>
      <button type="button" disabled={!data?.hasMore} onClick={() => data && setTrail([...trail, data.lastId])}>
        Later
      </button>
    </>
  );
  return (
    <Card title="Packets" actions={actions}>
      <Problem error={error} />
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
