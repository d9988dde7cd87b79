import { useState } from 'preact/hooks';
import { NUMBER_TYPES, type NumberType } from '../../../packets/framing/framing.js';
import type { Protocol } from '../../../packets/framing/protocol.js';
import { callOwner } from '../../api.js';
import { navigate } from '../../route.js';
import { Field, Select } from '../../ui/inputs.js';
import { SaveForm } from '../save-form.js';
import { NO_OPCODE, type Scope } from '../scope.js';

type Cutting = NumberType | 'delimiter' | 'datagram';

const CUTTINGS: [Cutting, string][] = [
  ...NUMBER_TYPES.map((type): [Cutting, string] => [type, `A ${type} length`]),
  ['delimiter', 'A delimiter'],
  ['datagram', 'Datagrams'],
];
const OPCODE_TYPES = [['', 'None'] as const, ...NUMBER_TYPES.map((type) => [type, type] as const)];

/** Saves a framing as a protocol: one that was discovered, after any corrections, or one that the user knows. */
export function FramingForm({ scope, framing }: { scope: Scope; framing: Protocol['framing'] }) {
  const [cutting, setCutting] = useState<Cutting>(
    framing.lengthType ?? (framing.delimiter ? 'delimiter' : framing.datagram ? 'datagram' : 'u16'),
  );
  const [opcodeType, setOpcodeType] = useState<NumberType | ''>(framing.opcodeType ?? '');
  const [name, setName] = useState('');
  const existing = scope.protocols.find((saved) => saved.toLowerCase() === name.trim().toLowerCase());
  const lengthType = NUMBER_TYPES.find((type) => type === cutting);

  async function save(form: FormData) {
    const numberOf = (key: string) => (form.get(key) ? Number(form.get(key)) : undefined);
    const given = {
      port: numberOf('port'),
      lengthOffset: numberOf('lengthOffset'),
      lengthType,
      lengthAdjust: numberOf('lengthAdjust'),
      delimiter: form.get('delimiter')?.toString(),
      datagram: cutting === 'datagram' || undefined,
      opcodeOffset: numberOf('opcodeOffset'),
      opcodeType: opcodeType || undefined,
    };
    const saved = await callOwner('saveFraming', { name, framing: given, replace: existing !== undefined });
    navigate({ ...NO_OPCODE, framing: saved.name, view: undefined });
  }

  const numberField = (label: string, key: 'port' | 'lengthOffset' | 'lengthAdjust' | 'opcodeOffset') => (
    <Field key={key} label={label}>
      <input type="number" name={key} defaultValue={framing[key]} />
    </Field>
  );
  return (
    <SaveForm
      nameLabel="Protocol name"
      name={name}
      onName={setName}
      button="Save and use this framing"
      overwrites={existing && `Replace the framing of the protocol ${existing}. Its layouts are kept.`}
      save={save}
      onSettled={scope.onSaved}
    >
      <div class="form">
        {numberField('Server port', 'port')}
        <Field label="Cut by">
          <Select<Cutting> label="Cut by" value={cutting} options={CUTTINGS} onChange={setCutting} />
        </Field>
        {lengthType && numberField('Length at offset', 'lengthOffset')}
        {lengthType && numberField('Add to length', 'lengthAdjust')}
        {cutting === 'delimiter' && (
          <Field label="Delimiter">
            <input required name="delimiter" placeholder="0D0A" defaultValue={framing.delimiter} />
          </Field>
        )}
        <Field label="Opcode type">
          <Select<NumberType | ''>
            label="Opcode type"
            value={opcodeType}
            options={OPCODE_TYPES}
            onChange={setOpcodeType}
          />
        </Field>
        {opcodeType && numberField('Opcode at offset', 'opcodeOffset')}
      </div>
    </SaveForm>
  );
}
