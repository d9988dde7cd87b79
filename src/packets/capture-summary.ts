import type { CaptureSummary, CaptureWindow } from '../events/capture.js';
import type { RecordedEvent } from '../events/event.js';
import type { Packet } from '../events/packet.js';

type InitialFields = Pick<
  CaptureSummary,
  'origin' | 'createdAt' | 'startedAt' | 'source' | 'expiresAt' | 'window' | 'opcodeTable'
>;

export function openSummary(initial: InitialFields): CaptureSummary {
  const counts = { packets: 0, capturedBytes: 0, opaquePackets: 0, filteredPackets: 0, invalidPackets: 0 };
  return { ...initial, stopReason: null, ...counts };
}

function isWanted(window: CaptureWindow, event: RecordedEvent, packet: Packet) {
  const { direction, opcodes, sources, includeImported } = window;
  return (
    (sources ? sources.includes(event.source) : includeImported || !event.imported) &&
    (direction === 'both' || direction === packet.direction) &&
    (opcodes.length === 0 || (packet.opcode !== undefined && opcodes.includes(packet.opcode)))
  );
}

function count(summary: CaptureSummary, timestamp: number, packet: Packet, bytes: number): void {
  summary.packets++;
  summary.capturedBytes += bytes;
  if (packet.opaque) summary.opaquePackets++;
  if (summary.origin === 'file') summary.lastFrame = packet.frame;
  if (packet.untimed) return;
  summary.firstPacketAt ??= timestamp;
  summary.lastPacketAt = timestamp;
}

/**
 * Passes a `packet` event to an active capture, updating the summary's counts and, at a limit, its `stopReason`.
 * Returns what the capture stores: the event, a truncated copy, or nothing.
 */
export function offer(
  summary: CaptureSummary,
  event: RecordedEvent,
  packet: Packet | undefined,
): RecordedEvent | undefined {
  const { window } = summary;
  if (!packet) return void summary.invalidPackets++;
  if (window && !isWanted(window, event, packet)) return void summary.filteredPackets++;
  const bytes = Math.min(packet.bytes.length, window?.maxBytesPerPacket ?? packet.length);
  if (window && summary.capturedBytes + bytes > window.byteBudget) {
    summary.stopReason = 'byte_limit';
    return undefined;
  }
  count(summary, event.timestamp, packet, bytes);
  if (window && summary.packets >= window.maxPackets) summary.stopReason = 'packet_limit';
  if (bytes === packet.bytes.length) return event;
  const base64 = packet.bytes.toString('base64', 0, bytes);
  return { ...event, data: { ...event.data, hex: undefined, base64, length: packet.length } };
}
