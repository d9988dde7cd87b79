import { hex } from '../format.js';
import { colorAt } from '../ui/chart.js';

const ROW_BYTES = 16;

export interface Span {
  name: string;
  offset: number;
  length: number;
}

interface Props {
  label: string;
  bytes: number[];
  /** Where `bytes` starts in the packet. */
  offset: number;
  payloadOffset: number;
  fields: Span[];
  focus?: Span;
  /** The same byte range of the packet being compared. */
  other?: number[];
}

export const bytesOf = (text: string) => text.match(/../g)?.map((pair) => Number.parseInt(pair, 16)) ?? [];

const characterOf = (byte: number) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : '·');

export function HexView({ label, bytes, offset, payloadOffset, fields, focus, other }: Props) {
  const cells = bytes.map((byte, index) => {
    const at = offset + index;
    const covers = (span?: Span) => span !== undefined && at >= span.offset && at < span.offset + span.length;
    const field = covers(focus) ? fields.findIndex((span) => span.name === focus?.name) : fields.findIndex(covers);
    const marks = {
      header: at < payloadOffset,
      lit: field >= 0,
      focus: covers(focus),
      differs: other && other[index] !== byte,
    };
    const attributes = {
      class: Object.entries(marks)
        .flatMap(([mark, isSet]) => (isSet ? mark : []))
        .join(' '),
      style: { '--field': colorAt(Math.max(0, field)) },
      title: `Offset ${at} ${fields[field]?.name ?? ''}`,
    };
    return { at, byte, attributes };
  });
  const starts = cells.map((_, index) => index).filter((index) => index % ROW_BYTES === 0);
  return (
    <figure class="hex" aria-label={label}>
      {other && <figcaption>{label}</figcaption>}
      {starts.map((start) => {
        const row = (show: (byte: number) => string) =>
          cells.slice(start, start + ROW_BYTES).map(({ at, byte, attributes }) => (
            <span key={at} {...attributes}>
              {show(byte)}
            </span>
          ));
        return (
          <div key={start}>
            <small>{hex(offset + start, 4)}</small>
            <span class="bytes">{row((byte) => hex(byte, 2))}</span>
            <span class="ascii">{row(characterOf)}</span>
          </div>
        );
      })}
    </figure>
  );
}
