import './packets.css';
import type { ToolResult } from '../../tools/catalog.js';
import { download } from '../api.js';
import { count, dateAndTime, plural } from '../format.js';
import { useAction, useTool } from '../queries.js';
import { linkTo, linkWith, numberParam, type PageProps } from '../route.js';
import { Badge, Button, Card, Empty, ErrorMessage } from '../ui/components.js';
import { Inspector } from './inspector.js';
import { PacketList } from './packet-list.js';

type Capture = ToolResult<'network_capture_status'>['captures'][number];

const titleOf = (capture: Capture) => capture.source ?? 'Recorded capture';

function Opcodes({ sessionId, params }: PageProps & { sessionId: string }) {
  const { data } = useTool('network_capture_list', { sessionId, groupBy: 'opcode', count: 500 });
  const groups = data && 'groups' in data ? data.groups.filter(({ opcode }) => opcode !== null) : [];
  if (groups.length === 0) return null;
  return (
    <nav class="card list" aria-label="Opcodes">
      <h3>Opcodes</h3>
      {groups.map(({ opcode, opcodeHex, opcodeName, direction, channel, count: packets }) => {
        const isCurrent =
          opcode === numberParam(params, 'opcode') && direction === (params.get('direction') ?? undefined);
        const filter = isCurrent
          ? { opcode: undefined, direction: undefined }
          : { opcode: opcode ?? undefined, direction };
        return (
          <a
            key={`${opcode} ${direction} ${channel}`}
            class="item"
            aria-current={isCurrent}
            href={linkWith({ capture: sessionId, ...filter })}
          >
            <span>
              <code>{opcodeHex}</code> {opcodeName} <small>{direction}</small>
            </span>
            <small>{count(packets)}</small>
          </a>
        );
      })}
    </nav>
  );
}

function CaptureView({ capture, params }: PageProps & { capture: Capture }) {
  const { sessionId } = capture;
  const { error, run } = useAction();
  const packetId = numberParam(params, 'packet');
  const filter = {
    opcodes: numberParam(params, 'opcode'),
    direction: params.get('direction') ?? undefined,
    pattern: params.get('pattern') ?? undefined,
  };
  return (
    <div class="stack">
      <header class="heading">
        <div>
          <h1>{titleOf(capture)}</h1>
          <p>{[plural(capture.packets, 'packet'), ...(capture.notes ?? [])].join(' · ')}</p>
        </div>
        <Button onClick={() => run(download(`${sessionId}.pcapng`, { capture: sessionId }))}>Export as pcapng</Button>
      </header>
      <ErrorMessage error={error} />
      <PacketList sessionId={sessionId} filter={filter} isActive={capture.active} params={params} />
      {packetId === undefined ? (
        <Card title="Bytes">
          <p class="note">Choose a packet to see its bytes.</p>
        </Card>
      ) : (
        <Inspector sessionId={sessionId} packetId={packetId} params={params} />
      )}
    </div>
  );
}

export function PacketsPage({ params }: PageProps) {
  const { data, error } = useTool('network_capture_status', { count: 1000 }, { everyMs: 3000 });
  if (!data) return <ErrorMessage error={error} />;
  if (data.captures.length === 0) {
    return (
      <Empty title="No captures yet">
        <p>Import a pcap, pcapng, Chronofoil or FFXIVMon file, or record from a network interface:</p>
        <pre>dumpcap -w - | afterlog import - --live</pre>
        <a class="button primary" href={linkTo('sources')}>
          Import a capture
        </a>
      </Empty>
    );
  }
  const current = data.captures.find(({ sessionId }) => sessionId === (params.get('capture') ?? sessionId));
  return (
    <div class="split">
      <div class="stack">
        <nav class="card list" aria-label="Captures">
          <h3>Captures</h3>
          {data.captures.map((capture) => (
            <a
              key={capture.sessionId}
              class="item"
              aria-current={capture === current}
              href={linkTo('packets', { capture: capture.sessionId })}
            >
              <strong>{titleOf(capture)}</strong>
              {capture.active ? <Badge tone="info">Running</Badge> : <small>{capture.format}</small>}
              <small>{dateAndTime(Date.parse(capture.startedAt))}</small>
              <small>{plural(capture.packets, 'packet')}</small>
            </a>
          ))}
        </nav>
        {current && <Opcodes key={current.sessionId} sessionId={current.sessionId} params={params} />}
      </div>
      {current ? (
        <CaptureView key={current.sessionId} capture={current} params={params} />
      ) : (
        <Empty title="That capture is no longer stored" />
      )}
    </div>
  );
}
