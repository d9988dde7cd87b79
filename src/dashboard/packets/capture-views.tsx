import { useState } from 'preact/hooks';
import { linkTo, linkWith, numberParam } from '../route.js';
import { Inspector } from './bytes/inspector.js';
import { Profile } from './bytes/profile.js';
import { Discovery } from './discover/discovery.js';
import { FieldsCard } from './fields/fields-card.js';
import { usePacketFields } from './fields/packet-fields.js';
import { ValueTable } from './fields/value-table.js';
import { hasOpcodes, type Opcodes } from './opcodes.js';
import { PacketList, usePackets } from './packet-list.js';
import { capitalized, type Scope } from './scope.js';

interface Props {
  scope: Scope;
  opcodes: Opcodes;
}

/** The views that share the fields of one packet: the chosen one, or else the first that is listed. */
function PacketViews({ scope, opcodes, view }: Props & { view: string }) {
  const packets = usePackets(scope, view === 'list');
  const packetId = numberParam(scope.params, 'packet') ?? packets.data?.packets[0]?.packetId;
  const fields = usePacketFields(scope, packetId);
  const [focus, setFocus] = useState<number>();
  const marks = { fields: fields.rows, focus };
  const needsOpcode = hasOpcodes(opcodes) && scope.filter.opcodes === undefined;
  if (view !== 'list' && needsOpcode)
    return <p class="card note">Choose an opcode: each has its own fields, at its own offsets.</p>;
  return (
    <>
      {view === 'list' && <PacketList scope={scope} packets={packets} opcodes={opcodes} chosen={packetId} />}
      {view === 'list' && packetId !== undefined && <Inspector scope={scope} packetId={packetId} marks={marks} />}
      {view === 'profile' && <Profile scope={scope} marks={marks} />}
      {view === 'table' && <ValueTable scope={scope} fields={fields} />}
      {packetId !== undefined && <FieldsCard scope={scope} fields={fields} onFocus={setFocus} />}
    </>
  );
}

export function CaptureViews({ scope, opcodes }: Props) {
  const { sessionId, framing } = scope.args;
  const labels = {
    list: `${capitalized(scope.noun)}s`,
    profile: 'Constant and varying',
    table: 'Table',
    discover: 'Discover',
  };
  const view = Object.keys(labels).find((name) => name === scope.params.get('view')) ?? 'list';
  return (
    <>
      <nav class="tabs" aria-label="Views">
        {Object.entries(labels).map(([name, label]) => (
          <a key={name} aria-current={name === view} href={linkWith({ view: name, at: undefined, pages: undefined })}>
            {label}
          </a>
        ))}
        <a href={linkTo('explore', { view: 'sql', capture: sessionId, framing, sql: 'from packets limit 100' })}>SQL</a>
      </nav>
      {view === 'discover' ? (
        <Discovery scope={scope} hasOpcodes={hasOpcodes(opcodes)} />
      ) : (
        <PacketViews scope={scope} opcodes={opcodes} view={view} />
      )}
    </>
  );
}
