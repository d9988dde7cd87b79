import { useState } from 'preact/hooks';
import { callOwner } from '../../api.js';
import { navigate } from '../../route.js';
import { SaveForm } from '../save-form.js';
import type { Packet, Scope } from '../scope.js';
import type { PacketFields } from './packet-fields.js';

interface Props {
  scope: Scope;
  packet: Pick<Packet, 'opcode' | 'opcodeName' | 'direction'>;
  fields: PacketFields;
}

/** Adds the typed fields to the layout in view, or under another name makes a new layout of them. */
export function SaveLayout({ scope, packet, fields: { layoutName, savedFields, typed: fields, invalid } }: Props) {
  const [typedName, setTypedName] = useState<string>();
  const [done, setDone] = useState<{ name: string; path: string }>();
  const name = (typedName ?? layoutName ?? packet.opcodeName ?? '').trim();
  const isAddition = name === layoutName;
  const savedNames = savedFields.map((field) => field.name);
  const replace = isAddition ? savedNames.filter((saved) => fields.some((field) => field.name === saved)) : [];

  async function save() {
    const change = { name, framing: scope.args.framing, fields };
    const { opcode, opcodeName, direction } = packet;
    const kind = { opcode: opcode ?? undefined, opcodeName, direction: direction ?? undefined };
    const saved = await (isAddition
      ? callOwner('addLayoutFields', { ...change, replace })
      : callOwner('addLayout', { ...change, kind }));
    setDone(saved);
    setTypedName(undefined);
    // Without an opcode, only its name leads to a layout.
    navigate({ fields: undefined, ...(!isAddition && { layout: opcode === null ? saved.name : undefined }) });
  }

  if (fields.length === 0) {
    return (
      <p class="saved" role="status">
        {done && `Saved ${done.name} in ${done.path}`}
      </p>
    );
  }
  return (
    <SaveForm
      nameLabel="Layout name"
      name={typedName ?? name}
      onName={setTypedName}
      button={isAddition ? `Add to ${name}` : 'Save as a layout'}
      isDisabled={invalid.length > 0}
      overwrites={replace.length > 0 ? `Replace the saved ${replace.join(', ')} of ${name}` : undefined}
      save={save}
      onSettled={scope.onSaved}
    />
  );
}
