import { count, preciseTime } from '../format.js';
import { linkWith, navigate, numberParam } from '../route.js';
import { Card, Pending } from '../ui/components.js';
import { DraftInput } from '../ui/inputs.js';
import { type Column, Table } from '../ui/table.js';
import { moveWithArrows } from './arrow-keys.js';
import { hasOpcodes, matches, OpcodeLabel, type Opcodes } from './opcodes.js';
import { Pager, pageArgs } from './pager.js';
import { capitalized, NO_PACKET, type Packet, type Scope, useCaptureTool } from './scope.js';

/** The page that the address names if `isPaged`, and otherwise the first. */
export function usePackets(scope: Scope, isPaged: boolean) {
  const args = { ...scope.args, ...scope.filter, ...pageArgs(isPaged ? scope.params : new URLSearchParams()) };
  const { data, error } = useCaptureTool(scope, 'network_capture_list', args, { follows: true });
  return { data: data && 'packets' in data ? data : undefined, error };
}

interface Props {
  scope: Scope;
  packets: ReturnType<typeof usePackets>;
  opcodes: Opcodes;
  chosen?: number;
}

function routeOf({ direction, protocol, from, to }: Packet, showsEnds: boolean) {
  return [direction, showsEnds && from && `${protocol ?? ''} ${from} → ${to}`].filter(Boolean).join(' · ');
}

export function PacketList({ scope: { params, filter, noun }, packets: { data, error }, opcodes, chosen }: Props) {
  const rows = data?.packets ?? [];
  const versus = numberParam(params, 'versus');
  const tabStop = Math.max(
    0,
    rows.findIndex(({ packetId }) => packetId === chosen),
  );
  const tabIndexOf = (packet: Packet, ...stops: number[]) => (stops.includes(rows.indexOf(packet)) ? 0 : -1);
  const showsOpcodes = hasOpcodes(opcodes);
  const opcodeColumn: Column<Packet> = {
    title: 'Opcode',
    class: 'wide',
    cell: (packet) => <OpcodeLabel of={packet} />,
  };
  const columns: Column<Packet>[] = [
    {
      title: capitalized(noun),
      cell: (packet) => (
        <a
          class="whole-row"
          aria-current={packet.packetId === chosen}
          tabIndex={tabIndexOf(packet, tabStop)}
          href={linkWith({ packet: packet.packetId, at: undefined })}
        >
          #{packet.packetId}
        </a>
      ),
    },
    { title: 'Time', cell: (packet) => preciseTime(Date.parse(packet.timestamp)) },
    { title: 'Route', class: showsOpcodes ? 'minor' : 'wide', cell: (packet) => routeOf(packet, !showsOpcodes) },
    ...(showsOpcodes ? [opcodeColumn] : []),
    { title: 'Bytes', class: 'number', cell: (packet) => count(packet.declaredLength) },
    {
      title: '',
      cell: (packet) =>
        packet.packetId !== chosen && (
          <a
            class="above-row"
            aria-label={`Compare with ${noun} ${packet.packetId}`}
            tabIndex={tabIndexOf(packet, Math.min(tabStop + 1, rows.length - 1), tabStop - 1)}
            href={linkWith({ packet: chosen, versus: packet.packetId, at: undefined })}
          >
            {packet.packetId === versus ? 'Compared' : 'Compare'}
          </a>
        ),
    },
  ];
  const counts = opcodes.groups.filter((group) => matches(filter, group)).map((group) => group.count);
  const total = filter.pattern || opcodes.hasMore ? undefined : counts.reduce((sum, count) => sum + count, 0);
  const actions = (
    <>
      <DraftInput
        isSearch
        aria-label="pattern"
        placeholder="Bytes: 01 ?? FF"
        value={filter.pattern ?? ''}
        onCommit={(pattern) => navigate({ ...NO_PACKET, pattern })}
      />
      <Pager params={params} page={data} total={total} />
    </>
  );
  return (
    <Card title={`${capitalized(noun)}s`} actions={actions}>
      {data ? (
        // biome-ignore lint/a11y/noStaticElementInteractions: the keys are pressed on the links inside.
        <div class="short" onKeyDown={moveWithArrows}>
          <Table
            key={rows[0]?.packetId}
            columns={columns}
            rows={rows}
            keyOf={(packet) => packet.packetId}
            empty={opcodes.matched > 0 ? `No ${noun} matches.` : `There are no ${noun}s.`}
          />
        </div>
      ) : (
        <Pending error={error} />
      )}
    </Card>
  );
}
