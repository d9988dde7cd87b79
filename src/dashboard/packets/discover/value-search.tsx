import type { ToolResult } from '../../../tools/catalog.js';
import { count, plural } from '../../format.js';
import { linkWith, navigate } from '../../route.js';
import { Card, ErrorMessage, Pending, Warning } from '../../ui/components.js';
import { Field, ParamInput, Select } from '../../ui/inputs.js';
import { type Column, Table } from '../../ui/table.js';
import { fieldText } from '../fields/field-syntax.js';
import { OpcodeLabel } from '../opcodes.js';
import { forPeople, NO_OPCODE, type Scope, textParam, useCaptureTool } from '../scope.js';

/** An event this near to the capture's first or last packet may still go with it. */
const REACH_MS = 2000;
const EXAMPLE_FIELDS = 4;

type Findings = Extract<ToolResult<'network_capture_discover'>, { opcodes: unknown }>;
type Association = Findings['opcodes'][number];
type Place = NonNullable<Findings['fields']>[number];

const shifted = (time: string | undefined, ms: number) => time && new Date(Date.parse(time) + ms);

/** The types of the events that were recorded during the capture, with their counts. */
function useEventTypes(scope: Scope) {
  const { sessionId, active } = scope.capture;
  const status = useCaptureTool(scope, 'network_capture_status', { sessionId }, { follows: true });
  const capture = status.data?.capture;
  const args = capture && {
    since: shifted(capture.firstPacketAt, -REACH_MS),
    before: active ? undefined : shifted(capture.lastPacketAt, REACH_MS),
    groupBy: ['type'],
    includeImported: true,
  };
  const stats = useCaptureTool(scope, 'events_stats', args ?? undefined, { follows: true });
  const types = stats.data?.groups.map((group) => ({ type: String(group.key.type), events: group.count }));
  return { types: types?.filter(({ type }) => type !== 'packet'), error: status.error ?? stats.error };
}

const opcodeLink = (row: Association | Place, fields?: string) => (
  <a
    class="whole-row"
    href={linkWith({
      ...NO_OPCODE,
      view: undefined,
      opcode: row.opcode ?? undefined,
      direction: row.direction,
      fields,
    })}
  >
    <OpcodeLabel of={row} /> <small>{row.direction}</small>
  </a>
);

const share = ({ matched, events }: Association | Place) => `${count(matched)} of ${count(events)}`;

const ASSOCIATION_COLUMNS: Column<Association>[] = [
  { title: 'Opcode near the events', class: 'wide', cell: (row) => opcodeLink(row) },
  { title: 'Events', class: 'number', cell: share },
  { title: 'By chance', class: 'number', cell: (row) => row.byChance },
  {
    title: 'Usually',
    class: 'number',
    cell: ({ medianDelayMs: ms }) => `${count(Math.abs(ms))} ms ${ms < 0 ? 'before' : 'after'}`,
  },
];

function FindingTables({ findings, field = '' }: { findings: Findings; field?: string }) {
  const textOf = (place: Place) => fieldText({ ...place, name: field.replace(/[,:]/g, '_') });
  const places = findings.fields ?? [];
  const more = 'moreOpcodes' in findings ? (findings.moreOpcodes ?? 0) + (findings.moreFields ?? 0) : 0;
  const placeColumns: Column<Place>[] = [
    { title: 'Opcode with the value', cell: (place) => opcodeLink(place, textOf(place)) },
    {
      title: 'Field',
      class: 'wide',
      cell: (place) => (
        <>
          <code>{textOf(place)}</code> {place.alsoFits && <small>or {place.alsoFits.join(', ')}</small>}
        </>
      ),
    },
    { title: 'Events', class: 'number', cell: share },
  ];
  return (
    <>
      <Warning>{forPeople(findings.note)}</Warning>
      <Table columns={placeColumns} rows={places} keyOf={(place) => places.indexOf(place)} />
      <Table<Association>
        columns={ASSOCIATION_COLUMNS}
        rows={findings.opcodes}
        keyOf={(row) => `${row.opcode} ${row.direction} ${row.channel}`}
      />
      {more > 0 && <p class="note">{plural(more, 'weaker finding')} not listed.</p>}
    </>
  );
}

/** Finds the opcodes that go with a type of event, and where a value of those events lies in them. */
export function ValueSearch({ scope }: { scope: Scope }) {
  const { params, noun } = scope;
  const [type, field] = [textParam(params, 'type'), textParam(params, 'field')];
  const { types, error } = useEventTypes(scope);
  const example = useCaptureTool(
    scope,
    'query_events',
    type ? { types: [type], count: 1, includeImported: true } : undefined,
  );
  const keys = Object.keys(example.data?.events[0]?.data ?? {}).slice(0, EXAMPLE_FIELDS);
  const search = useCaptureTool(
    scope,
    'network_capture_discover',
    type ? { ...scope.args, types: [type], field } : undefined,
  );
  const options = (types ?? []).map(({ type, events }) => [type, `${type} (${count(events)})`] as const);
  return (
    <Card title={`Which ${noun}s go with an event`}>
      <div class="form">
        <Field label="Event">
          <Select
            label="Event"
            value={type ?? ''}
            options={[['', 'Choose a type'], ...options]}
            onChange={(type) => navigate({ type, field: undefined })}
          />
        </Field>
        <Field label="Value to find">
          <ParamInput
            params={params}
            name="field"
            label="Value to find"
            hint={keys.length > 0 ? `Such as ${keys.join(', ')}` : 'A field of the event'}
          />
        </Field>
      </div>
      <ErrorMessage error={error} />
      {types?.length === 0 && (
        <p class="note">No events were recorded during this capture. Import the game's log of that time.</p>
      )}
      {type && !search.data && <Pending error={search.error} />}
      {search.data && 'opcodes' in search.data && <FindingTables findings={search.data} field={field} />}
    </Card>
  );
}
