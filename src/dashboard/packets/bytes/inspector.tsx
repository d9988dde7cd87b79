import { useMemo } from 'preact/hooks';
import { count, plural } from '../../format.js';
import { useQuery } from '../../queries.js';
import { linkWith, numberParam } from '../../route.js';
import { Badge, Card, LinkButton, Pending, Warning } from '../../ui/components.js';
import { capitalized, type Scope } from '../scope.js';
import { BytePager, HexRows, HexRuler, type Marks, PAGE_BYTES, pageStart, payloadCell } from './hex-view.js';
import { compare, type PacketBytes, rangesOf, readPacket } from './packet-bytes.js';

const RANGES_SHOWN = 12;

type Differences = ReturnType<typeof compare>;

interface DumpProps {
  bytes: PacketBytes;
  noun: string;
  start: number;
  marks: Marks;
  differences?: Differences;
}

function Dump({ bytes, noun, start, marks, differences }: DumpProps) {
  const {
    packetId,
    headerLength = 0,
    truncated,
    capturedLength,
    declaredLength,
    opaque,
    mayBeScrambled,
  } = bytes.packet;
  const end = start + PAGE_BYTES;
  const differing = new Set(differences?.payload.filter((at) => at >= start && at < end));
  const payload = bytes.payload.slice(start, end).map((byte, index) => {
    const at = start + index;
    return payloadCell({ byte, classes: [at < headerLength && 'header', differing.has(at) && 'differs'] }, at, marks);
  });
  const outside = (part: 'header' | 'trailer') => {
    const differing = new Set(differences?.[part]);
    const cells = bytes[part].map((byte, at) => ({ byte, classes: ['header', differing.has(at) && 'differs'] }));
    return <HexRows start={part} cells={cells} />;
  };
  return (
    <figure class="hex" aria-label={`Bytes of ${noun} ${packetId}`}>
      <figcaption>
        {differences && `#${packetId}: `}
        {plural(bytes.payloadLength, 'byte')}
        {bytes.header.length > 0 && ` of payload, after ${count(bytes.header.length)} of header`}{' '}
        {truncated && <Badge tone="warn">Truncated: {plural(declaredLength - capturedLength, 'byte')} missing</Badge>}{' '}
        {opaque && <Badge tone="warn">Unreadable: {opaque}</Badge>}{' '}
        {mayBeScrambled && <Badge tone="warn">May be scrambled</Badge>}
      </figcaption>
      {start === 0 && outside('header')}
      {payload.length > 0 && <HexRuler />}
      <HexRows start={start} cells={payload} />
      {end >= bytes.payload.length && outside('trailer')}
    </figure>
  );
}

/** Lists the places from the page in view on, so that every one can be reached. */
function DifferenceList({ offsets, start }: { offsets: number[]; start: number }) {
  const ranges = rangesOf(offsets);
  const first = Math.max(0, Math.min(ranges.filter(({ last }) => last < start).length, ranges.length - RANGES_SHOWN));
  const shown = ranges.slice(first, first + RANGES_SHOWN);
  return (
    <p class="note places">
      Differences at offset
      {shown.map(({ first, last }) => (
        <a key={first} href={linkWith({ at: first })}>
          {first === last ? first : `${first}–${last}`}
        </a>
      ))}
      {ranges.length > shown.length && <span>and in {plural(ranges.length - shown.length, 'more place')}</span>}
    </p>
  );
}

export function Inspector({ scope, packetId, marks }: { scope: Scope; packetId: number; marks: Marks }) {
  const { params, args, noun } = scope;
  const ids = [...new Set([packetId, numberParam(params, 'versus') ?? packetId])];
  const subject = JSON.stringify([args, ids]);
  const load = (signal: AbortSignal) => Promise.all(ids.map((id) => readPacket(args, id, signal)));
  const { data: dumps, error } = useQuery(subject + scope.saves, load, { subject });
  const differences = useMemo(() => dumps?.[0] && dumps[1] && compare(dumps[0], dumps[1]), [dumps]);
  const length = Math.max(0, ...(dumps ?? []).map(({ payload }) => payload.length));
  const start = pageStart(Math.min(numberParam(params, 'at') ?? differences?.payload[0] ?? 0, length - 1));
  const outside = differences ? differences.header.length + differences.trailer.length : 0;
  const actions = (
    <>
      {differences && <Badge tone="info">{plural(differences.payload.length, 'differing byte')} in the payload</Badge>}
      {outside > 0 && <Badge tone="info">{count(outside)} outside it</Badge>}
      {ids.length > 1 && <LinkButton changes={{ versus: undefined }}>Stop comparing</LinkButton>}
      <BytePager start={start} hasMore={start + PAGE_BYTES < length} />
    </>
  );
  return (
    <Card title={`${capitalized(noun)} ${dumps?.[0]?.packet.packetId ?? packetId}`} actions={actions}>
      {differences?.payload[0] !== undefined && <DifferenceList offsets={differences.payload} start={start} />}
      <Warning>
        {differences?.unknown ? `Not captured, and so not compared: ${plural(differences.unknown, 'byte')}.` : ''}
      </Warning>
      {dumps ? (
        <div class="dumps">
          {dumps.map((bytes, side) => (
            <Dump key={side} bytes={bytes} noun={noun} start={start} marks={marks} differences={differences} />
          ))}
        </div>
      ) : (
        <Pending error={error} />
      )}
    </Card>
  );
}
