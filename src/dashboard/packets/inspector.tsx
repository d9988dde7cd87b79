import { useLayoutEffect, useState } from 'preact/hooks';
import { type Field, type FieldValue, fieldBytes } from '../../packets/fields.js';
import { callTool, MAX_RESULT } from '../api.js';
import { plural } from '../format.js';
import { useQuery, useTool } from '../queries.js';
import { numberParam, type PageProps } from '../route.js';
import { colorAt } from '../ui/chart.js';
import { Badge, Button, Card, ErrorMessage, LinkButton } from '../ui/components.js';
import { ParamInput } from '../ui/inputs.js';
import { type Column, Table } from '../ui/table.js';
import { FIELD_SYNTAX_HELP, parseFields } from './field-syntax.js';
import { bytesOf, HexView, type Span } from './hex-view.js';

const PAGE_BYTES = 1024;

type Decoded = Span & FieldValue & { type: string };

interface PacketRef {
  sessionId: string;
  packetId: number;
}

function FieldTable({ fields, onFocus }: { fields: Decoded[]; onFocus(field?: Span): void }) {
  const name = (field: Decoded) => (
    <Button
      class="whole-row"
      onMouseEnter={() => onFocus(field)}
      onMouseLeave={() => onFocus()}
      onFocus={() => onFocus(field)}
      onBlur={() => onFocus()}
    >
      <i class="dot" style={{ background: colorAt(fields.indexOf(field)) }} />
      {field.name}
    </Button>
  );
  const value = (field: Decoded) =>
    field.available ? <code>{JSON.stringify(field.value)}</code> : <small>{field.reason.replaceAll('_', ' ')}</small>;
  const columns: Column<Decoded>[] = [
    { title: 'Field', cell: name },
    { title: 'Type', cell: (field) => field.type },
    { title: 'Offset', class: 'number', cell: (field) => field.offset },
    { title: 'Value', class: 'wide', cell: value },
  ];
  return <Table columns={columns} rows={fields} keyOf={(field) => fields.indexOf(field)} />;
}

/** The fields that the user typed, then the fields of the opcode's known layout. */
function useFields(packet: PacketRef, guesses: Field[]) {
  const guessed = useQuery(JSON.stringify([packet, guesses]), async (signal) =>
    guesses.length > 0
      ? callTool('network_capture_decode', { ...packet, ...MAX_RESULT, fields: guesses }, signal)
      : undefined,
  );
  const known = useTool('network_capture_parse', { ...packet, count: 500 });
  const typed = guessed.data && 'fields' in guessed.data ? guessed.data.fields : [];
  const fields: Decoded[] = [
    ...typed.map((field) => ('length' in field ? field : { ...field, length: fieldBytes(field) })),
    ...(known.data?.fields ?? []),
  ];
  return { fields, error: guessed.error };
}

function useBytes(packet: PacketRef, offset: number) {
  const { data, error } = useTool('network_capture_read', { ...packet, offset, count: PAGE_BYTES });
  return { data: data && 'packetId' in data ? data : undefined, error };
}

export function Inspector({ params, ...packet }: PacketRef & PageProps) {
  const versus = numberParam(params, 'versus') ?? packet.packetId;
  const [offset, setOffset] = useState(0);
  useLayoutEffect(() => setOffset(0), [packet.packetId, versus]);
  const [focus, setFocus] = useState<Span>();
  const { fields: guesses, invalid } = parseFields(params.get('fields') ?? '');
  const { fields, error } = useFields(packet, guesses);
  const chosen = useBytes(packet, offset);
  const other = useBytes({ ...packet, packetId: versus }, offset);
  if (!chosen.data) return <ErrorMessage error={chosen.error} />;

  const { nextOffset, truncated, mayBeScrambled } = chosen.data;
  const dumps = versus !== packet.packetId && other.data ? [chosen.data, other.data] : [chosen.data];
  const [left = [], right] = dumps.map((dump) => bytesOf(dump.hex));
  const differing =
    right && left.filter((byte, at) => byte !== right[at]).length + Math.max(0, right.length - left.length);
  const actions = (
    <>
      {truncated && <Badge tone="warn">Truncated</Badge>}
      {mayBeScrambled && <Badge tone="warn">May be scrambled</Badge>}
      {differing !== undefined && (
        <>
          <Badge>{plural(differing, 'differing byte')}</Badge>
          <LinkButton changes={{ versus: undefined }}>Stop comparing</LinkButton>
        </>
      )}
      {offset > 0 && <Button onClick={() => setOffset(offset - PAGE_BYTES)}>Earlier bytes</Button>}
      {nextOffset !== null && <Button onClick={() => setOffset(nextOffset)}>Later bytes</Button>}
    </>
  );
  return (
    <Card title={`Packet ${packet.packetId}`} actions={actions}>
      <ErrorMessage error={other.error} />
      <div class="dumps">
        {dumps.map((dump, index) => (
          <HexView
            key={dump.packetId}
            label={`Bytes of packet ${dump.packetId}`}
            bytes={bytesOf(dump.hex)}
            offset={dump.offset}
            payloadOffset={dump.payloadOffset}
            fields={fields}
            focus={focus}
            other={index === 0 ? right : left}
          />
        ))}
      </div>
      <div class="guess">
        <ParamInput
          params={params}
          name="fields"
          hint={`Try a field, such as hp: u32 @ ${chosen.data.payloadOffset}, and press Enter`}
        />
      </div>
      <ErrorMessage error={error} />
      <p class={invalid.length > 0 ? 'problem' : 'note'}>
        {invalid.length > 0 && `Cannot read “${invalid.join(', ')}”. `}
        {FIELD_SYNTAX_HELP}
      </p>
      <FieldTable fields={fields} onFocus={setFocus} />
    </Card>
  );
}
