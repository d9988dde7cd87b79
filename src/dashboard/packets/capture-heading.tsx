import type { StopReason } from '../../events/capture.js';
import type { ToolResult } from '../../tools/catalog.js';
import { download } from '../api.js';
import { count, plural } from '../format.js';
import { useAction } from '../queries.js';
import { navigate } from '../route.js';
import { Button, ErrorMessage, Warning } from '../ui/components.js';
import { Select } from '../ui/inputs.js';
import type { Opcodes } from './opcodes.js';
import { type Capture, capitalized, forPeople, NO_OPCODE, type Scope } from './scope.js';

const EARLY_STOPS: Partial<Record<StopReason, string>> = {
  packet_limit: 'The capture stopped at its limit of packets.',
  byte_limit: 'The capture stopped at its limit of bytes.',
  interrupted: 'The capture was interrupted before its end.',
};

export const titleOf = (capture: Capture) => capture.source ?? 'Recorded capture';

const counted = (label: string, amount: number | undefined) => Boolean(amount) && `${label}: ${count(amount)}.`;

/** Everything that the capture is known to lack. */
function gapsOf(capture: Capture) {
  const { cut, stopReason } = capture;
  return [
    cut && `The capture is cut. ${capitalized(cut).replace(/\.?$/, '.')}`,
    ...(capture.notes ?? []).filter((note) => !cut || !note.includes(cut)),
    stopReason && EARLY_STOPS[stopReason],
    capture.historyLost && 'Retention had already removed some packets of this time.',
    counted('Bytes missing from TCP streams', capture.missingBytes),
    counted('Bytes of no whole bundle', capture.unreadBytes),
    counted('Packets that are compressed or encrypted', capture.opaquePackets),
    counted('Lobby bundles left out', capture.lobbyBundlesSkipped),
    counted('Events without readable bytes', capture.invalidPackets),
    counted('Deleted packets', capture.deletedPackets),
    counted('Frames without a time', capture.untimedFrames),
  ];
}

/** What the framing could not read. */
function damageOf({ damage, note }: Opcodes) {
  if (!damage) return [forPeople(note)];
  return [
    counted('Impossible lengths, a sign of a wrong framing', damage.impossibleLengths),
    counted('Bytes that are part of no whole message', damage.unreadBytes),
    counted('Holes in the streams', damage.holes),
  ];
}

interface Props {
  scope: Scope;
  status: ToolResult<'network_capture_status'>;
  opcodes?: Opcodes;
}

export function CaptureHeading({ scope: { capture, args, protocols }, status, opcodes }: Props) {
  const { sessionId, framing } = args;
  const { error, run } = useAction();
  const framed = framing ? opcodes : undefined;
  const names = new Set([...protocols, ...(framing ? [framing] : [])]);
  const warnings = [
    gapsOf(capture),
    framed ? damageOf(framed) : [],
    (status.protocolErrors ?? []).map((reason) => `A protocol cannot be read: ${reason}`),
  ].map((sentences) => sentences.filter(Boolean).join(' '));
  return (
    <>
      <header class="heading">
        <div>
          <h1>{titleOf(capture)}</h1>
          <p>
            {framed && `${plural(framed.matched, 'message')} in `}
            {plural(capture.packets, 'packet')}
          </p>
        </div>
        <div class="actions">
          <Select
            label="Framing"
            value={framing ?? ''}
            options={[['', 'No framing'], ...[...names].map((name) => [name, `Framing: ${name}`] as const)]}
            onChange={(framing) => navigate({ ...NO_OPCODE, framing })}
          />
          <Button onClick={() => run(download(`${sessionId}.pcapng`, { capture: sessionId }))}>Export as pcapng</Button>
        </div>
      </header>
      <ErrorMessage error={error} />
      {warnings.map((text, index) => (
        <Warning key={index}>{text}</Warning>
      ))}
    </>
  );
}
