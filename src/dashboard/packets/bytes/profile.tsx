import type { OffsetSpan } from '../../../packets/offset-profile.js';
import { count, plural } from '../../format.js';
import { linkWith, numberParam, splitList } from '../../route.js';
import { Badge, Card, Pending, Warning } from '../../ui/components.js';
import { type Column, Table } from '../../ui/table.js';
import { fieldText } from '../fields/field-syntax.js';
import { forPeople, type Scope, useCaptureTool } from '../scope.js';
import { BytePager, HexRows, HexRuler, type Marks, PAGE_BYTES, pageStart, payloadCell } from './hex-view.js';
import { bytesOf } from './packet-bytes.js';

const SHOWN_BYTES = 16;
const KINDS = {
  constant: { label: 'Constant', tone: undefined, sign: '' },
  varies: { label: 'Varies', tone: 'warn', sign: '??' },
  counter: { label: 'Counter', tone: 'good', sign: '++' },
};

const spaced = (hex: string) =>
  (hex.match(/../g) ?? []).slice(0, SHOWN_BYTES).join(' ') + (hex.length > 2 * SHOWN_BYTES ? ' …' : '');

const typeOf = (span: OffsetSpan) =>
  `u${8 * span.length}${span.kind === 'counter' && span.endian === 'big' && span.length > 1 ? 'be' : ''}`;

function describe(span: OffsetSpan) {
  if (span.kind === 'constant') return <code>{spaced(span.hex)}</code>;
  if (span.kind === 'varies')
    return (
      <code>
        {span.examples.map(spaced).join(', ')}
        {span.distinct > span.examples.length && ', …'}
      </code>
    );
  const { first, last, step } = span;
  const wraps = first !== undefined && last < first;
  return `${first ?? '…'} to ${last} as ${typeOf(span)}${step ? `, in steps of ${step}` : ''}${wraps ? ', so it wraps around or is signed' : ''}`;
}

/** The plainest field that covers a span. */
function guessOf(span: OffsetSpan): string {
  const { offset, length } = span;
  const name = `at${offset}`;
  if (![1, 2, 4, 8].includes(length)) return fieldText({ name, type: 'hex', count: length, offset });
  return fieldText({ name, type: typeOf(span), offset });
}

const cellsOf = (span: OffsetSpan, marks: Marks) =>
  (span.kind === 'constant' ? bytesOf(span.hex) : Array.from({ length: span.length }, () => KINDS[span.kind].sign)).map(
    (byte, index) => payloadCell({ byte, classes: [span.kind] }, span.offset + index, marks),
  );

/** Which offsets are constant, vary or count up, over all packets that match. */
export function Profile({ scope, marks }: { scope: Scope; marks: Marks }) {
  const { params, noun, filter } = scope;
  const offset = pageStart(numberParam(params, 'at') ?? 0);
  const args = { ...scope.args, ...filter, offset, count: PAGE_BYTES };
  const { data: result, error } = useCaptureTool(scope, 'network_capture_compare', args, { follows: true });
  const data = result && 'spans' in result ? result : undefined;
  const typed = splitList(params.get('fields') ?? '');
  const tryLink = (span: OffsetSpan) => (
    <a
      aria-label={`Try offset ${span.offset} as a field`}
      href={linkWith({ fields: [...new Set(typed).add(guessOf(span))].join(', ') })}
    >
      Try as a field
    </a>
  );
  const columns: Column<OffsetSpan>[] = [
    { title: 'Offset', class: 'number', cell: (span) => span.offset },
    { title: 'Bytes', class: 'number', cell: (span) => span.length },
    { title: 'Kind', cell: ({ kind }) => <Badge tone={KINDS[kind].tone}>{KINDS[kind].label}</Badge> },
    {
      title: 'Values',
      class: 'wide',
      cell: (span) => (
        <>
          {describe(span)}{' '}
          {span.packets !== undefined && <small>in the {count(span.packets)} that are this long</small>}
        </>
      ),
    },
    { title: '', cell: tryLink },
  ];
  const actions = data && (
    <>
      <small>
        Over {plural(data.packets, noun)}
        {filter.pattern && ` with ${filter.pattern}`}
      </small>
      <BytePager start={offset} hasMore={data.nextOffset !== null} />
    </>
  );
  return (
    <Card title="Constant and varying bytes" actions={actions}>
      {!data && <Pending error={error} />}
      <Warning>{data?.packets === 1 ? `With one ${noun}, every byte looks constant.` : forPeople(data?.note)}</Warning>
      {data?.spans[0] && (
        <div class="dumps">
          <figure class="hex" aria-label="Constant and varying bytes">
            <HexRuler />
            <HexRows start={data.spans[0].offset} cells={data.spans.flatMap((span) => cellsOf(span, marks))} />
          </figure>
        </div>
      )}
      {data && (
        <div class="short">
          <Table
            columns={columns}
            rows={data.spans}
            keyOf={(span) => span.offset}
            empty="There are no bytes to compare."
          />
        </div>
      )}
    </Card>
  );
}
