// What the Packets page saves. Unlike network_protocol_save, these refuse to overwrite what the owner has not confirmed.
import { z } from 'zod';
import { SerialQueue } from '../../common/async.js';
import { AfterlogError, quote } from '../../common/errors.js';
import { DIRECTIONS } from '../../events/packet.js';
import { framingKeys, PROTOCOL_NAME, PROTOCOL_NAME_RULE } from '../../packets/framing/protocol.js';
import { LayoutEditor } from '../../recorder/captures/layout-editor.js';
import { type ActionContext, action } from './action.js';

/** It becomes a file's name. */
const newName = z.string().trim().normalize().regex(PROTOCOL_NAME, `must be ${PROTOCOL_NAME_RULE}`);

const change = {
  framing: z.string().optional(),
  fields: z
    .array(z.looseObject({ name: z.string() }))
    .min(1)
    .refine((fields) => new Set(fields.map(({ name }) => name)).size === fields.length, 'two have the same name'),
};

const packetKind = z.strictObject({
  opcode: z.int().min(0).optional(),
  opcodeName: z.string().nullish(),
  direction: z.enum(DIRECTIONS).optional(),
});

/** One at a time, so that each save sees the one before. */
const saves = new SerialQueue();

async function saveLayout({ recorder }: ActionContext, name: string, save: (editor: LayoutEditor) => Promise<string>) {
  const { packetCatalog, protocolFiles } = recorder.forOwner;
  const path = await saves.run(() => save(new LayoutEditor(packetCatalog.layouts, protocolFiles)));
  recorder.audit.note('owner', 'changed', 'layouts', `saved ${name}`);
  return { name, path };
}

export const PACKET_ACTIONS = {
  /** With `replace`, a protocol of that name gets this framing and keeps its messages. */
  saveFraming: action(
    { name: newName, framing: framingKeys, replace: z.boolean().optional() },
    async ({ name, framing, replace }, { recorder }) => {
      const { path, protocol } = await recorder.forOwner.protocolFiles.edit(name, (saved) => {
        if (saved && !replace) throw new AfterlogError('conflict', `There is already a protocol ${quote(name)}.`);
        const kept = Object.entries(saved ?? { name }).filter(([key]) => !(key in framingKeys.shape));
        return { ...Object.fromEntries(kept), ...framing };
      });
      recorder.audit.note('owner', 'changed', 'protocols', `saved ${protocol.name}`);
      return { name: protocol.name, path };
    },
  ),
  addLayout: action({ name: newName, kind: packetKind, ...change }, ({ kind, ...layout }, context) =>
    saveLayout(context, layout.name, (editor) => editor.create(layout, kind)),
  ),
  addLayoutFields: action(
    { name: z.string(), replace: z.array(z.string()).default([]), ...change },
    ({ replace, ...layout }, context) =>
      saveLayout(context, layout.name, (editor) => editor.changeFields(layout, replace)),
  ),
  removeLayoutField: action(
    { name: z.string(), framing: change.framing, field: z.string() },
    ({ field, ...layout }, context) =>
      saveLayout(context, layout.name, (editor) =>
        editor.changeFields({ ...layout, fields: [{ name: field, remove: true }] }, [field]),
      ),
  ),
};
