import { callOwner } from '../../api.js';
import { plural } from '../../format.js';
import { useAction } from '../../queries.js';
import { navigate } from '../../route.js';
import { colorAt } from '../../ui/chart.js';
import { Badge, Button, Card, ConfirmButton, ErrorMessage, Warning } from '../../ui/components.js';
import { ParamInput, Select } from '../../ui/inputs.js';
import { type Column, Table } from '../../ui/table.js';
import { ALL_ROWS, type Scope, useCaptureTool } from '../scope.js';
import { FIELD_SYNTAX_HELP } from './field-syntax.js';
import type { PacketFields } from './packet-fields.js';
import { SaveLayout } from './save-layout.js';

type Row = PacketFields['rows'][number];

interface Props {
  scope: Scope;
  fields: PacketFields;
  onFocus(index?: number): void;
}

/** What the layout makes of a number comes first, and the number as it was sent after it. */
function FieldValue({ row }: { row: Row }) {
  if (!row.available) return <small>{row.reason.replaceAll('_', ' ')}</small>;
  const meaning = [row.displayValue, ...(row.enumNames ?? [])].filter((part) => part !== undefined).join(', ');
  const raw = JSON.stringify(row.value);
  return (
    <>
      <code>{meaning || raw}</code> {meaning && <small>raw {raw}</small>}
    </>
  );
}

function FieldTable({ scope, fields: { rows, layoutName, savedFields }, onFocus }: Props) {
  const { error, run } = useAction(scope.onSaved);
  function removeButton(row: Row) {
    // A list or an object has several rows, of which the first gets the button.
    const firstRowOf = (field: string) =>
      rows.find(
        ({ name, isSaved }) =>
          isSaved && (name === field || name.startsWith(`${field}[`) || name.startsWith(`${field}.`)),
      );
    const field = savedFields.find(({ name }) => firstRowOf(name)?.name === row.name)?.name;
    if (!row.isSaved || !layoutName || field === undefined) return null;
    const follower = savedFields.find(({ after }) => after === field);
    return (
      <ConfirmButton
        class="above-row"
        aria-label={`Remove ${field}`}
        disabled={follower !== undefined}
        title={follower && `${follower.name} counts from the end of this field.`}
        question={`Remove the field ${field} from the layout ${layoutName}?`}
        onConfirm={() => run(callOwner('removeLayoutField', { name: layoutName, framing: scope.args.framing, field }))}
      >
        Remove
      </ConfirmButton>
    );
  }
  const name = ({ index, name, isSaved }: Row & { index: number }) => (
    <Button
      class="whole-row"
      onMouseEnter={() => onFocus(index)}
      onMouseLeave={() => onFocus()}
      onFocus={() => onFocus(index)}
      onBlur={() => onFocus()}
    >
      <i class="dot" style={{ background: colorAt(index) }} />
      {name} {!isSaved && <Badge>not saved</Badge>}
    </Button>
  );
  const columns: Column<Row & { index: number }>[] = [
    { title: 'Field', cell: name },
    { title: 'Offset', class: 'number', cell: (row) => row.payloadOffset },
    { title: 'Bytes', class: 'number', cell: (row) => row.length },
    { title: 'Type', cell: (row) => row.type },
    { title: 'Value', class: 'wide', cell: (row) => <FieldValue row={row} /> },
    { title: '', cell: removeButton },
  ];
  return (
    <>
      <ErrorMessage error={error} />
      <Table columns={columns} rows={rows.map((row, index) => ({ ...row, index }))} keyOf={(row) => row.index} />
    </>
  );
}

/** Why the saved layout's values may be wrong, incomplete or absent. */
function doubtsOf({ saved, layoutName }: PacketFields): string {
  if (!saved?.packet) return '';
  const applied = 'selection' in saved ? saved : undefined;
  const leftOut = (applied?.totalFields ?? 0) - saved.fields.length;
  const { opaque, opcode } = saved.packet;
  const doubts = [
    applied?.selection === 'opcode_name_alias' &&
      `The layout ${layoutName} was chosen by an unverified opcode name, so these values may be wrong.`,
    (applied?.schema?.opcode ?? opcode) !== opcode && `The layout ${layoutName} is for another opcode.`,
    saved.status === 'short_payload' && 'The payload is shorter than the layout expects.',
    saved.status === 'ambiguous_schema' && 'Several layouts fit this opcode. Choose one.',
    opaque && `No field can be read: the payload is ${opaque === 'oodle' ? 'compressed with Oodle' : opaque}.`,
    leftOut > 0 && `${plural(leftOut, 'more field')} did not fit.`,
    applied?.expansionLimited && 'The layout has more values than can be shown.',
    ...(saved.catalog?.errors ?? []),
  ];
  return doubts.filter(Boolean).join(' ');
}

function LayoutChoice({ scope, layoutName }: { scope: Scope; layoutName?: string }) {
  const { data } = useCaptureTool(scope, 'network_packet_schema', { framing: scope.args.framing, count: ALL_ROWS });
  const chosen = scope.params.get('layout') ?? '';
  const names = new Set([...(data && 'packets' in data ? data.packets : []).map(({ name }) => name), chosen]);
  const automatic = layoutName && !chosen ? `By opcode: ${layoutName}` : 'Layout: by opcode';
  return (
    <Select
      label="Layout"
      value={chosen}
      options={[['', automatic], ...[...names].filter(Boolean).map((name) => [name, name] as const)]}
      onChange={(layout) => navigate({ layout, where: undefined })}
    />
  );
}

export function FieldsCard({ scope, fields, onFocus }: Props) {
  const { saved, layoutName, invalid } = fields;
  const actions = (
    <>
      {saved?.packet && (
        <small>
          Values of {scope.noun} {saved.packet.packetId}
        </small>
      )}
      <LayoutChoice scope={scope} layoutName={layoutName} />
    </>
  );
  return (
    <Card title="Fields" actions={actions}>
      <Warning>{doubtsOf(fields)}</Warning>
      <div class="guess">
        <ParamInput params={scope.params} name="fields" hint="Try a field, such as hp: u32 @ 4, and press Enter" />
        <small>{FIELD_SYNTAX_HELP}</small>
      </div>
      <ErrorMessage error={invalid.length > 0 ? { message: `Cannot read “${invalid.join(', ')}”.` } : fields.error} />
      <div class="short">
        <FieldTable scope={scope} fields={fields} onFocus={onFocus} />
      </div>
      {saved?.packet && (
        <SaveLayout
          key={`${scope.args.sessionId} ${scope.args.framing} ${saved.packet.opcode}`}
          scope={scope}
          packet={saved.packet}
          fields={fields}
        />
      )}
    </Card>
  );
}
