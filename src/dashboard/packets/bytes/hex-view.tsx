import { hex } from '../../format.js';
import { navigate } from '../../route.js';
import { colorAt } from '../../ui/chart.js';
import { Button } from '../../ui/components.js';

const ROW_BYTES = 16;
export const PAGE_BYTES = 256;

export interface Cell {
  /** Text stands in for a byte that has no one value. */
  byte: number | string;
  classes?: (string | false)[];
  title?: string;
  color?: string;
}

/** The fields to light up, and the index of the one that is pointed at. */
export interface Marks {
  fields: { name: string; payloadOffset: number; length: number }[];
  focus?: number;
}

/** A byte of the payload, lit if a field covers it. */
export function payloadCell({ byte, classes = [] }: Cell, at: number, { fields, focus = -1 }: Marks): Cell {
  const covers = (field?: Marks['fields'][number]) =>
    field !== undefined && at >= field.payloadOffset && at < field.payloadOffset + field.length;
  const index = covers(fields[focus]) ? focus : fields.findLastIndex(covers);
  return {
    byte,
    classes: [...classes, index >= 0 && 'lit', index >= 0 && index === focus && 'focus'],
    title: `Offset ${at} ${fields[index]?.name ?? ''}`,
    color: colorAt(Math.max(0, index)),
  };
}

export const pageStart = (offset: number) => Math.max(0, offset - (offset % PAGE_BYTES));

export function BytePager({ start, hasMore }: { start: number; hasMore: boolean }) {
  if (start === 0 && !hasMore) return null;
  return (
    <>
      <Button disabled={start === 0} onClick={() => navigate({ at: start - PAGE_BYTES })}>
        Earlier bytes
      </Button>
      <Button disabled={!hasMore} onClick={() => navigate({ at: start + PAGE_BYTES })}>
        Later bytes
      </Button>
    </>
  );
}

const digitsOf = (byte: Cell['byte']) => (typeof byte === 'number' ? hex(byte, 2) : byte);
const characterOf = (byte: Cell['byte']) =>
  typeof byte === 'number' && byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : '·';

/** Rows of 16 bytes, each labelled with its offset if `start` is one. Otherwise `start` labels the first row. */
export function HexRows({ start, cells }: { start: number | string; cells: Cell[] }) {
  const rows = Array.from({ length: Math.ceil(cells.length / ROW_BYTES) }, (_, row) => row * ROW_BYTES);
  const spans = (first: number, show: typeof digitsOf) =>
    cells.slice(first, first + ROW_BYTES).map(({ byte, classes = [], title, color }, index) => (
      <span key={index} class={classes.filter(Boolean).join(' ')} title={title} style={{ '--field': color }}>
        {show(byte)}
      </span>
    ));
  return (
    <>
      {rows.map((first) => (
        <div key={first}>
          <small>{typeof start === 'number' ? start + first : first === 0 && start}</small>
          <span class="bytes">{spans(first, digitsOf)}</span>
          <span class="ascii">{spans(first, characterOf)}</span>
        </div>
      ))}
    </>
  );
}

/** What to add to a row's offset for each column. */
export function HexRuler() {
  return (
    <div class="ruler" aria-hidden="true">
      <small>offset</small>
      <span class="columns-of-bytes">
        {Array.from({ length: ROW_BYTES }, (_, column) => (
          <span key={column}>{column}</span>
        ))}
      </span>
    </div>
  );
}
