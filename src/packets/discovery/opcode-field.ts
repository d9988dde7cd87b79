// Finds the header field that says what kind a message is.
import { groupBy, sumOf } from '../../common/collections.js';
import { type Framing, placeOf, WIDTHS } from '../framing/framing.js';

/** How far behind the length an opcode is looked for. */
const REACH_BYTES = 12;
const MAX_KINDS = 200;
/** What a byte must save in guessing the sizes, to count as telling them. */
const TELLING_BITS = 8;

type OpcodeField = Pick<Framing, 'opcodeOffset' | 'opcodeType'>;

/** The bits that it takes to name each value in turn, knowing only the earlier ones. */
function costInBits(values: number[]): number {
  const counts = new Map<number, number>();
  let bits = 0;
  for (const [seen, value] of values.entries()) {
    const count = counts.get(value) ?? 0;
    // A new value must also be spelt out.
    bits += count > 0 ? Math.log2((seen + 1) / count) : Math.log2(seen + 1) + 6;
    counts.set(value, count + 1);
  }
  return bits;
}

/** The byte at one offset of every message. */
function columnAt(messages: Buffer[], offset: number, framing: Framing) {
  const cells = messages.flatMap((message) => {
    const value = message[placeOf(message, offset, framing)];
    return value === undefined ? [] : { value, size: message.length };
  });
  const values = cells.map(({ value }) => value);
  const sizesByValue = [...groupBy(cells, ({ value }) => value).values()].map((group) => group.map(({ size }) => size));
  const distinct = sizesByValue.length;
  const steps = values.slice(1).map((value, index) => (value - (values[index] ?? 0)) & 255);
  const isCounter = distinct > 8 && steps.filter((step) => step === 1).length > steps.length / 3;
  return {
    offset,
    values,
    distinct,
    changes: steps.filter(Boolean).length,
    isZero: values.length > 0 && values.every((value) => value === 0),
    isKindLike: !isCounter && distinct <= Math.min(MAX_KINDS, Math.max(3, values.length / 2)),
    isInAll: values.length >= 0.8 * messages.length,
    /** How much easier a message's size is to guess with this byte. */
    sizeBits: costInBits(cells.map(({ size }) => size)) - sumOf(sizesByValue, costInBits),
  };
}

type Column = ReturnType<typeof columnAt>;

/** Widens the byte to 16 bits if a neighbour is its other half: zero where numbers are wide, or changing only with it. */
function widen(column: Column, columns: Map<number, Column>, { lengthType }: Framing): OpcodeField {
  const [before, after] = [columns.get(column.offset - 1), columns.get(column.offset + 1)];
  const isWide = lengthType !== undefined && WIDTHS[lengthType] > 1;
  const isBig = lengthType?.endsWith('be') === true;
  const goesWith = (other: Column | undefined) => {
    if (!other?.isKindLike || other.distinct < 2 || other.values.length !== column.values.length) return false;
    const pairs = new Set(column.values.map((value, index) => 256 * value + (other.values[index] ?? 0)));
    // Opcodes may share a low byte, but then the high one is small.
    const hasSmallHalf = [column, other].some(({ values }) => values.every((value) => value < 64));
    return pairs.size <= (hasSmallHalf ? 1.5 : 1) * Math.max(column.distinct, other.distinct);
  };
  const opcodeOffset = column.offset;
  // A zero that follows a counter is that counter's high byte.
  const isPadding = before?.isZero && columns.get(opcodeOffset - 2)?.isKindLike !== false;
  if (lengthType === 'varint' && !before && opcodeOffset > 0) return { opcodeOffset, opcodeType: 'varint' };
  if (before && (isWide || !lengthType) && (goesWith(before) || (isPadding && (isBig || !lengthType))))
    return { opcodeOffset: before.offset, opcodeType: isBig || before.isZero ? 'u16be' : 'u16' };
  // In an opcode such as 0x0301, one byte names a group and the other a kind within it.
  const refines = after?.isKindLike && after.sizeBits > Math.max(TELLING_BITS, column.sizeBits);
  if (isWide && (goesWith(after) || refines || (after?.isZero && !isBig)))
    return { opcodeOffset, opcodeType: isBig ? 'u16be' : 'u16' };
  return { opcodeOffset, opcodeType: 'u8' };
}

/**
 * The earliest byte that takes few values and tells much of the size. A later one may tell more, such as the start of a
 * varint in the body. None if no byte is like that.
 */
export function findOpcodeField(messages: Buffer[], framing: Framing): OpcodeField {
  const { lengthOffset = 0, lengthType } = framing;
  const lengthEnd = lengthType ? lengthOffset + WIDTHS[lengthType] : 0;
  const offsets = Array.from({ length: lengthEnd + REACH_BYTES }, (_, offset) => offset);
  const columns = new Map(
    offsets
      .filter((offset) => offset < lengthOffset || offset >= lengthEnd)
      .map((offset) => [offset, columnAt(messages, offset, framing)]),
  );
  // The high byte of a counter also takes few values, but never returns to one.
  const isHighByte = ({ offset, distinct, changes }: Column) =>
    changes < 2 * distinct && [offset - 1, offset + 1].some((at) => columns.get(at)?.isKindLike === false);
  const candidates = [...columns.values()].filter(
    (column) => column.isInAll && column.isKindLike && column.distinct > 1,
  );
  const best = Math.max(0, ...candidates.map(({ sizeBits }) => sizeBits));
  const chosen =
    best > TELLING_BITS
      ? candidates.find(({ sizeBits }) => sizeBits >= Math.max(TELLING_BITS, best / 4))
      : candidates.find((column) => column.offset < lengthEnd + 4 && !isHighByte(column));
  return chosen ? widen(chosen, columns, framing) : {};
}
