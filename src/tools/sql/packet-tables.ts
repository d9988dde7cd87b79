// The tables of a capture: `packets`, and one for each layout.

import { joinNotes } from '../../common/text.js';
import type { Data } from '../../events/event.js';
import type { CapturedPacket } from '../../events/packet.js';
import { declaredPayloadLength, toHex } from '../../packets/bytes.js';
import { columnsOf, recordOf } from '../../packets/layouts/apply-layout.js';
import { isFor, suits } from '../../packets/layouts/layout-catalog.js';
import type { Layout } from '../../packets/layouts/layout-file.js';
import { sqlNames } from '../../sql/names.js';
import { OpenedCapture } from '../packets/opened-capture.js';
import { type Definition, derivedTable, keysOf, TIME } from './derived-tables.js';
import type { Scope, SqlFacets, Table } from './table.js';

type Row = CapturedPacket & { record?: Data };

/** Before the name of a layout that another table has already. */
export const LAYOUT_PREFIX = 'layout_';

const PLACE: Definition<Row> = {
  ...keysOf<Row>({ packetId: 0, eventId: 0, timestamp: 0 }),
  time: [TIME, ({ timestamp }) => timestamp],
  ...keysOf<Row>({ direction: '', opcode: 0 }),
};
const ROUTE = keysOf<Row>({ from: '', to: '' });
const EXAMPLES: Record<string, unknown> = {
  float: 0.5,
  double: 0.5,
  string: '',
  bytes: '',
  bitset: [],
  array: [],
  object: {},
};

function fieldsOf(layout: Layout): Definition<Row> {
  const names = sqlNames(columnsOf(layout), Object.keys({ ...PLACE, ...ROUTE }), 'data_');
  return Object.fromEntries(
    columnsOf(layout).map((column) => {
      const field = layout.root.fields.find(({ name }) => name === column);
      const example = field ? (EXAMPLES[field.type] ?? (field.format?.divisor ? 0.5 : 0)) : '';
      return [names.get(column), [example, ({ record }: Row) => record?.[column]]];
    }),
  );
}

/** `taken` are the names of the other tables. */
export async function packetTables(
  facets: SqlFacets,
  { filter: { since = 0, before = Infinity }, framing }: Scope,
  sessionId: string,
  taken: string[],
): Promise<Table[]> {
  const opened = await OpenedCapture.open({ sessionId, framing }, facets);
  const { labeler } = opened;
  const labelOf = (packet: Row) => (packet.opcode === undefined ? undefined : labeler.label(packet.opcode, packet));
  const table = (
    name: string,
    definition: Definition<Row>,
    rowsOf: (packets: Row[]) => Row[],
    problem?: string,
  ): Table => ({
    ...derivedTable(name, definition, async function* ({ signal }) {
      for await (const packets of opened.batches()) {
        signal.throwIfAborted();
        yield rowsOf(packets.filter(({ timestamp }) => timestamp >= since && timestamp <= before));
      }
    }),
    note() {
      const { damage, note } = opened.remarks();
      const remark = damage
        ? `${damage.holes} holes and ${damage.impossibleLengths} impossible lengths; ${damage.unreadBytes} bytes are in no message.`
        : note;
      return joinNotes([problem, remark]);
    },
  });

  const packets: Definition<Row> = {
    ...PLACE,
    opcodeName: ['', (packet) => labelOf(packet)?.opcodeName],
    ...keysOf<Row>({ length: 0, channel: '', sourceId: '', targetId: '', protocol: '' }),
    ...ROUTE,
    ...keysOf<Row>({ payloadOffset: 0, payloadLength: 0 }),
    hex: ['', ({ bytes }) => toHex(bytes)],
    opcodeRegion: ['', (packet) => labelOf(packet)?.opcodeRegion],
    directionInferred: [false, ({ directionInferred }) => directionInferred === true],
  };
  /** Packets that have no opcodes are told apart by size alone. */
  const belongsTo = (layout: Layout, packet: Row) =>
    packet.opcode === undefined && layout.entry.opcode === undefined
      ? suits(layout, packet.direction) && declaredPayloadLength(packet) >= Math.max(1, layout.root.minimumLength)
      : isFor(layout, {
          ...packet,
          opcodeName: layout.entry.opcode === undefined ? labelOf(packet)?.opcodeName : undefined,
        });
  const catalog = await opened.layouts();
  // The shipped layouts find their packets by name, so without names they are of no use.
  const layouts = catalog.all.filter((layout) => labeler.names || !catalog.isBuiltIn(layout));
  const names = sqlNames(
    layouts.map(({ entry }) => entry.name),
    [...taken, 'packets'],
    LAYOUT_PREFIX,
  );
  return [
    { ...table('packets', packets, (rows) => rows), count: framing ? undefined : opened.capture.packets },
    ...layouts.map((layout) =>
      table(
        names.get(layout.entry.name) ?? '',
        { ...PLACE, ...ROUTE, ...fieldsOf(layout) },
        (rows) =>
          rows
            .filter((row) => !row.opaque && belongsTo(layout, row))
            .map((row) => ({ ...row, record: recordOf(layout, row) })),
        layout.problem,
      ),
    ),
  ];
}
