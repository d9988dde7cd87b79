import { useLayoutEffect, useState } from 'preact/hooks';
import type { LayoutRow } from '../../packets/apply-layout.js';
import type { FieldValue } from '../../packets/bytes.js';
import { type Field, fieldBytes } from '../../packets/fields.js';
import { callTool, ROOMY } from '../api.js';
import { plural } from '../format.js';
import { useQuery, useTool } from '../queries.js';
import { linkWith, numberIn, type PageProps } from '../route.js';
import { colorAt } from '../ui/chart.js';
import { ParamInput } from '../ui/param-input.js';
import { Badge, Card, Problem } from '../ui/parts.js';
import { type Column, Table } from '../ui/table.js';
import { GUESS_HELP, parseGuesses } from './guesses.js';
import { bytesOf, HexView, type Span } from './hex-view.js';
import type { Packet } from './packet-list.js';

const PAGE_BYTES = 1024;

type Dump = Packet & { hex: string; offset: number; nextOffset: number | null };
type Decoded = Span & FieldValue & { type: string };

interface Place {
  sessionId: string;
  packetId: number;
}

function FieldTable({ fields, onFocus }: { fields: Decoded[]; onFocus(field?: Span): void }) {
  const name = (field: Decoded) => (
    <button
      type="button"
      class="whole-row"
      onMouseEnter={() => onFocus(field)}
      onMouseLeave={() => onFocus()}
      onFocus={() => onFocus(field)}
      onBlur={() => onFocus()}
    >
      <i class="dot" style={{ background: colorAt(fields.indexOf(field)) }} />
      {field.name}
    </button>
  );
  const columns: Column<Decoded>[] = [
    { title: 'Field', cell: name },
    { title: 'Type', cell: (field) => field.type },
    { title: 'Offset', class: 'number', cell: (field) => field.offset },
    {
      title: 'Value',
      class: 'wide',
      cell: (field) =>
        field.available ? (
          <code>{JSON.stringify(field.value)}</code>
        ) : (
          <small>{field.reason.replaceAll('_', ' ')}</small>
        ),
    },
  ];
  return <Table columns={columns} rows={fields} keyOf={(field) => fields.indexOf(field)} />;
}

/** The typed guesses, then the fields of the opcode's known layout. */
function useFields(place: Place, guesses: Field[]) {
  const guessed = useQuery(JSON.stringify([place, guesses]), async (signal) =>
    guesses.length > 0
      ? callTool<{ fields: (Field & FieldValue)[] }>(
          'network_capture_decode',
          { ...place, ...ROOMY, fields: guesses },
          signal,
        )
      : undefined,
  );
  const known = useTool<{ fields: LayoutRow[] }>('network_capture_parse', { ...place, count: 500 });
  const own = guessed.data?.fields ?? [];
  const fields: Decoded[] = [
    ...own.map((field) => ({ ...field, length: fieldBytes(field) })),
    ...(known.data?.fields ?? []),
  ];
  return { fields, error: guessed.error };
}

export function Inspector({ params, ...place }: Place & PageProps) {
  const versus = numberIn(params, 'versus') ?? place.packetId;
  const [offset, setOffset] = useState(0);
  useLayoutEffect(() => setOffset(0), [place.packetId, versus]);
  const [focus, setFocus] = useState<Span>();
  const { fields: guesses, unread } = parseGuesses(params.get('fields') ?? '');
  const { fields, error } = useFields(place, guesses);
  const own = useTool<Dump>('network_capture_read', { ...place, offset, count: PAGE_BYTES });
  const other = useTool<Dump>('network_capture_read', { ...place, packetId: versus, offset, count: PAGE_BYTES });
  if (!own.data) return <Problem error={own.error} />;

  const { nextOffset, truncated, mayBeScrambled } = own.data;
  const dumps = versus !== place.packetId && other.data ? [own.data, other.data] : [own.data];
  const [left = [], right] = dumps.map((dump) => bytesOf(dump.hex));
  const differing =
    right && left.filter((byte, at) => byte !== right[at]).length + Math.max(0, right.length - left.length);
  const actions = (
    <>
      {truncated && <Badge tone="warn">Cut short</Badge>}
      {mayBeScrambled && <Badge tone="warn">May be scrambled</Badge>}
      {differing !== undefined && (
        <>
          <Badge>{plural(differing, 'differing byte')}</Badge>
          <a class="button" href={linkWith({ versus: undefined })}>
            Stop comparing
          </a>
        </>
      )}
      {offset > 0 && (
        <button type="button" onClick={() => setOffset(offset - PAGE_BYTES)}>
          Earlier bytes
        </button>
      )}
      {nextOffset !== null && (
        <button type="button" onClick={() => setOffset(nextOffset)}>
          Later bytes
        </button>
      )}
    </>
  );
  return (
    <Card title={`Packet ${place.packetId}`} actions={actions}>
      <Problem error={other.error} />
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
          hint={`Try a field, such as hp: u32 @ ${own.data.payloadOffset}, and press Enter`}
        />
      </div>
      <Problem error={error} />
      <p class={unread.length > 0 ? 'problem' : 'note'}>
        {unread.length > 0 && `Cannot read “${unread.join(', ')}”. `}
        {GUESS_HELP}
      </p>
      <FieldTable fields={fields} onFocus={setFocus} />
    </Card>
  );
}
