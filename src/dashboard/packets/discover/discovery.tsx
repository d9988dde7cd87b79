import type { Protocol } from '../../../packets/framing/protocol.js';
import { count, size } from '../../format.js';
import { linkWith, navigate, numberParam } from '../../route.js';
import { Badge, Card, Pending, Warning } from '../../ui/components.js';
import { DraftInput } from '../../ui/inputs.js';
import { type Column, Table } from '../../ui/table.js';
import { forPeople, type Scope, textParam, useCaptureTool } from '../scope.js';
import { FramingForm } from './framing-form.js';
import { ValueSearch } from './value-search.js';

const MAX_PORT = 65_535;
const INVALID_PORT = { message: `A port is a number from 1 to ${MAX_PORT}.` };

type Candidate = Protocol['framing'] & { messages: number; unreadBytes?: number };

function cuttingOf({ lengthType, lengthOffset = 0, lengthAdjust, delimiter }: Candidate): string {
  if (!lengthType) return delimiter ? `Ended by ${delimiter}` : 'One a datagram';
  const adjusted = lengthAdjust ? `, ${lengthAdjust > 0 ? 'plus' : 'less'} ${Math.abs(lengthAdjust)}` : '';
  return `Length ${lengthType} at ${lengthOffset}${adjusted}`;
}

function Framings({ scope }: { scope: Scope }) {
  const { args, params } = scope;
  const port = textParam(params, 'port');
  const isValid = port === undefined || (/^[1-9]\d*$/.test(port) && Number(port) <= MAX_PORT);
  const question = isValid ? { sessionId: args.sessionId, port } : undefined;
  const { data, error } = useCaptureTool(scope, 'network_capture_discover', question);
  const found = data && 'framings' in data ? data : undefined;
  const candidates: Candidate[] = found?.framings ?? [];
  const chosen = candidates[numberParam(params, 'candidate') ?? 0];
  const ports: { port: number; bytes: number; fits?: boolean }[] = (found && 'ports' in found && found.ports) || [];
  const columns: Column<Candidate>[] = [
    {
      title: 'Framing',
      cell: (row) => (
        <a class="whole-row" aria-current={row === chosen} href={linkWith({ candidate: candidates.indexOf(row) })}>
          {cuttingOf(row)}
        </a>
      ),
    },
    {
      title: 'Opcode',
      class: 'wide',
      cell: (row) => (row.opcodeType ? `${row.opcodeType} at ${row.opcodeOffset ?? 0}` : 'None'),
    },
    { title: 'Port', class: 'number', cell: (row) => row.port },
    { title: 'Messages', class: 'number', cell: (row) => count(row.messages) },
    { title: 'Unread bytes', class: 'number', cell: (row) => count(row.unreadBytes ?? 0) },
  ];
  const portInput = (
    <DraftInput
      isSearch
      aria-label="Port to search"
      placeholder="Any port"
      size={10}
      value={port ?? ''}
      onCommit={(port) => navigate({ port, candidate: undefined })}
    />
  );
  const framing = chosen ?? { port: numberParam(params, 'port') };
  return (
    <Card title="Where messages begin and end" actions={portInput}>
      {!found && <Pending error={isValid ? error : INVALID_PORT} />}
      {found?.reason && <p class="note">{found.reason}</p>}
      {ports.length > 0 && (
        <nav class="form" aria-label="Busiest ports">
          {ports.map(({ port, bytes, fits }) => (
            <a key={port} class="button" href={linkWith({ port, candidate: undefined })}>
              {port} <small>{size(bytes)}</small> {fits && <Badge tone="good">A framing fits</Badge>}
            </a>
          ))}
        </nav>
      )}
      <Warning>{found && 'note' in found && forPeople(found.note)}</Warning>
      <Table columns={columns} rows={candidates} keyOf={(row) => candidates.indexOf(row)} />
      {found && !chosen && <p class="note">If you know the framing, you can enter it.</p>}
      {found && <FramingForm key={JSON.stringify([args.sessionId, framing])} scope={scope} framing={framing} />}
    </Card>
  );
}

/** Packets that have opcodes of their own need no framing, so for them the search comes first. */
export function Discovery({ scope, hasOpcodes }: { scope: Scope; hasOpcodes: boolean }) {
  const canSearch = hasOpcodes || scope.args.framing !== undefined;
  return (
    <>
      {canSearch && <ValueSearch scope={scope} />}
      <Framings scope={scope} />
      {!canSearch && (
        <p class="note">With a framing, you can look here for the messages that go with the game's events.</p>
      )}
    </>
  );
}
